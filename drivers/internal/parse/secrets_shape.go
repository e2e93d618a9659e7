package parse

import (
	"strings"

	"goproxy/drivers"
	"goproxy/internal/lazy"
)

var (
	// cryptHash matches what crypt(3) writes, and what Junos, EOS and IOS write in its style. A script's $1$2 is too short.
	cryptHash = lazy.Regexp(`\$(?:\d\d?[a-z]?|g?y|sha1|apr1|argon2\w*|pbkdf2[\w-]*|scrypt)\$[^\s"'\\;]{6,}`)
	// privateKey matches one that stands on one line.
	privateKey = lazy.Regexp(`-----BEGIN [A-Z ]*PRIVATE KEY.*-----END [A-Z ]*-----`)
	// urlPassword has as its group the password of scheme://user:password@host, where EOS also takes no slashes.
	urlPassword = lazy.Regexp(`(?:://|\b(?:scp|s?ftp|https?):/?)[^/:\s]*:(\S+)@`)
	// chatHook has as its group the part of a chat service's URL that lets anybody post.
	chatHook = lazy.Regexp(`://[^/\s]*(?:hooks\.[^/\s]+/services|\S*/webhook\w*|/hooks)/([^\s"'\\]{20,})`)
	// assignment has as its groups the name and the value of --password=a, ?token=a& or "secret":"a".
	assignment = lazy.Regexp(`([\w.-]+)(?:=|\\?":)(?:\\?["'])?([^\s&"'\\]+)`)
	// ciphertext matches a type and what it has made of a secret: type 7 is a seed and bytes of ASCII, or base64 on EOS.
	ciphertext = lazy.Regexp(`^(?:7\s+"?(?:(?:0\d|1[0-5])(?:[0-7][[:xdigit:]]){4,}|[\w+/]{10,}==?)|[37]\s+[[:xdigit:]]{16,}|6\s+[A-Za-i\[-\x60]{24,})"?$`)
)

// byShape adds the secrets that need no keyword before them. They count even in a description.
func byShape(line string, words, secrets []drivers.Span) []drivers.Span {
	const shortest = 7
	for i, at := range words {
		word := line[at.Start:at.End]
		if len(word) < shortest {
			continue
		}
		add := func(start, end int) {
			secrets = append(secrets, drivers.Span{Start: at.Start + start, End: at.Start + end})
		}
		if i > 0 && words[i-1].End-words[i-1].Start == 1 && isType(line[words[i-1].Start:words[i-1].End]) && ciphertext().MatchString(line[words[i-1].Start:at.End]) {
			add(0, len(word))
		}
		if user, password, _ := strings.Cut(strings.TrimRight(word, quotes), ":"); i > 0 && password != "" {
			if option := line[words[i-1].Start:words[i-1].End]; option == "-u" || option == "--user" || strings.HasPrefix(user, "-u") && !strings.Contains(user, "=") { // as curl takes a login
				add(len(user)+1, len(user)+1+len(password))
			}
		}
		if strings.Contains(word, "$") {
			for _, hash := range cryptHash().FindAllStringIndex(word, -1) {
				add(hash[0], hash[1])
			}
		}
		if strings.Contains(word, "://") || strings.Contains(word, "@") {
			for _, found := range append(urlPassword().FindAllStringSubmatchIndex(word, -1), chatHook().FindAllStringSubmatchIndex(word, -1)...) {
				add(found[2], found[3])
			}
		}
		if strings.Contains(word, "=") || strings.Contains(word, `":`) {
			for _, found := range assignment().FindAllStringSubmatchIndex(word, -1) {
				if hintOf(strings.ToLower(word[found[2]:found[3]])).marks(word[found[4]:found[5]]) {
					add(found[4], found[5])
				}
			}
		}
	}
	if strings.Contains(line, "PRIVATE KEY") {
		if key := privateKey().FindStringIndex(line); key != nil {
			secrets = append(secrets, drivers.Span{Start: key[0], End: key[1]})
		}
	}
	return secrets
}
