package data

import (
	"encoding/base64"
	"errors"
	"strings"
)

// Base64Alphabet has the digits of base64.
const Base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// DecodeBase64 decodes as Python does: it skips foreign characters and stops at the first padding that ends a group.
func DecodeBase64(text string) ([]byte, error) {
	var digits []byte
	padding := 0
	complete := func() bool { return len(digits)%4 >= 2 && len(digits)%4+padding >= 4 }
	for i := 0; i < len(text) && !complete(); i++ {
		if text[i] == '=' {
			padding++
		} else if strings.IndexByte(Base64Alphabet, text[i]) >= 0 {
			digits, padding = append(digits, text[i]), 0
		}
	}
	data, err := base64.RawStdEncoding.AppendDecode(nil, digits)
	if err != nil || len(digits)%4 != 0 && !complete() {
		return nil, errors.New("the base64 text is cut short, or its padding is wrong")
	}
	return data, nil
}
