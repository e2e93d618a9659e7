package saltfilters

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"

	"goproxy/internal/salt/data"
	"goproxy/templates/internal/filters"
	"goproxy/templates/internal/python"
	"goproxy/value"
)

func hashFilters() family {
	f := family{
		"base64_encode": on(asData, func(data string) (any, error) { return bounded(base64.StdEncoding.EncodeToString([]byte(data))) }),
		"base64_decode": on(asData, base64Decode),
		"uuid":          on(asData, nameUUID),
		"hmac":          filters.Pure(verifyHMAC),
		"hmac_compute": withOne("shared_secret", func(message, secret any) (string, error) {
			signature, err := sign(message, secret)
			return hex.EncodeToString(signature), err
		}),
	}
	for _, name := range []string{"md5", "sha1", "sha256", "sha512"} {
		f[name] = on(asData, func(text string) (any, error) { return data.Digest(name, []byte(text)) })
	}
	return f
}

func sign(message, secret any) ([]byte, error) {
	text, textErr := asData(message)
	key, keyErr := asData(secret)
	return data.HMAC(sha256.New, key, text), cmp.Or(textErr, keyErr)
}

func verifyHMAC(v any, args value.Args) (bool, error) {
	a := python.Read(args)
	signature, err := sign(v, a.Value("shared_secret"))
	challenge, challengeErr := asData(a.Value("challenge_hmac"))
	return hmac.Equal(base64.StdEncoding.AppendEncode(nil, signature), []byte(challenge)), cmp.Or(a.Done(), err, challengeErr)
}

// nameUUID returns the version 5 UUID of a name in Salt's namespace.
func nameUUID(name string) (any, error) {
	const namespace = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"
	id := sha1.Sum([]byte(namespace + name))
	id[6] = id[6]&0x0f | 0x50
	id[8] = id[8]&0x3f | 0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]), nil
}

// base64Decode gives a text if it can, and otherwise bytes.
func base64Decode(text string) (any, error) {
	decoded, err := data.DecodeBase64(text)
	return value.TextOrBytes(string(decoded)), err
}
