package redact

import (
	"strings"
	"unicode"

	"goproxy/internal/lazy"
	"goproxy/internal/redact/keyname"
)

// Hidden stands for a secret that has no tag: a part of one, or one that no masker has seen.
const Hidden = "<masked>"

var (
	// assignment matches a key of YAML or JSON, or a template's variable that is being set.
	assignment = lazy.Regexp(`([\w.-]+)["']?\s*[:=]`)
	// ownKey matches the key that starts a line, and what precedes it.
	ownKey = lazy.Regexp(`^([ -]*)["']?([^\s"':{#][^"':{#]*|\{\{.*?\}\})["']?:(?:\s|$)`)
	// lookUp matches a read of Salt's data, which is no accident, up to its first argument.
	lookUp = lazy.Regexp(`\b(?:salt|grains|pillar|opts)(?:\.\w+|\[[^\]]*\])+(?:\(\s*(?:'[^']*'|"[^"]*"))?`)
	anyTag = lazy.Regexp(`\{\{.*?\}\}|\{%.*?%\}`)
	// spacedTag matches an expression as people write one on purpose, and nameOrText its variables and its quoted texts.
	spacedTag  = lazy.Regexp(`\{\{-? .*? -?\}\}`)
	nameOrText = lazy.Regexp(`'[^']*'?|"[^"]*"?|\b[a-z_][a-z0-9_]*\b`)
	// quotation matches what a message quotes, and each of its other words.
	quotation = lazy.Regexp(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|<[^<>]*>|[\pL\pN_]+`)
)

// HideSource returns a message about a line of a data file, such as a pillar file, without
// the parts of secrets that it quotes. The file could not be read, so its secrets are told by
// the look of its lines.
func HideSource(source string, line int, message string) string {
	source = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(source)
	var own, faulty string // the secret part of the message's line, and all of it
	if lines := strings.Split(source, "\n"); 0 < line && line <= len(lines) {
		faulty = lines[line-1]
	}
	secretWords := map[string]bool{}
	for n, secret := range secretsByLine(source) {
		if secret = spacedTag().ReplaceAllStringFunc(lookUp().ReplaceAllString(secret, " "), withoutNames); n == line {
			own = secret
		} else { // a tag or a quote that is left open takes in other lines
			secret = anyTag().ReplaceAllString(secret, " ")
		}
		for at := range words(secret) {
			if word := secret[at.Start:at.End]; n == line || len(word) >= shortSecret/2 && !strings.Contains(faulty, word) {
				secretWords[word] = true
			}
		}
	}
	hidden := quotation().ReplaceAllStringFunc(message, func(part string) string {
		opening, inner, closing := "", part, ""
		if strings.ContainsAny(part[:1], `'"<`) {
			opening, inner, closing = part[:1], unquoted(part), part[len(part)-1:]
		} else if !strings.ContainsFunc(part, func(r rune) bool { return !unicode.IsLower(r) }) {
			return part // a word of the message itself
		}
		isSecret := strings.Trim(inner, "{}%#()[]:,|=!*& -") != "" && strings.Contains(own, inner)
		unescaped := strings.NewReplacer(`\n`, " ", `\t`, " ").Replace(inner)
		for word := range words(unescaped) {
			isSecret = isSecret || secretWords[unescaped[word.Start:word.End]]
		}
		if !isSecret {
			return part
		}
		return strings.Trim(opening, "<") + Hidden + strings.Trim(closing, ">")
	})
	if hidden != message && (strings.Contains(own, "{{") || strings.Contains(own, "{%")) {
		hidden += " (if the braces are part of the secret, put it between {% raw %} and {% endraw %})"
	}
	return hidden
}

// withoutNames returns what could be a secret in an expression, which the names of variables and filters are not.
func withoutNames(tag string) string {
	return nameOrText().ReplaceAllStringFunc(strings.Trim(tag, "{}"), func(part string) string {
		if strings.ContainsAny(part[:1], `'"`) {
			return part
		}
		return " "
	})
}

// secretsByLine yields, by its number, the part of each line that stands under a key which names a secret.
func secretsByLine(source string) func(yield func(int, string) bool) {
	type parent struct {
		column int
		path   keyname.Path
	}
	return func(yield func(int, string) bool) {
		parents, n := []parent{{column: -1}}, 0
		for line := range strings.Lines(source) {
			n++
			key := ownKey().FindStringSubmatch(line)
			column := len(line) - len(strings.TrimLeft(line, " -"))
			// A statement of the template, a comment or an empty line may stand at any depth.
			if rest := strings.TrimSpace(line); rest != "" && rest[0] != '#' && !strings.HasPrefix(rest, "{#") &&
				(!strings.HasPrefix(rest, "{%") || column > parents[len(parents)-1].column) {
				for parents[len(parents)-1].column >= column {
					parents = parents[:len(parents)-1]
				}
			} else {
				column = -1
			}
			path := parents[len(parents)-1].path
			if column < 0 {
				path = keyname.Path{}
			} else if key != nil {
				if !path.ListsCommunities() {
					line = line[len(key[0]):]
				}
				path = path.Child(key[2])
				parents = append(parents, parent{column, path})
			}
			if secret := secretPart(path, line); secret != "" && !yield(n, secret) {
				return
			}
		}
	}
}

// secretPart returns the rest of a line from where a key, at path or in the line, names a secret.
func secretPart(path keyname.Path, line string) string {
	holds := func(path keyname.Path, rest string) bool {
		return path.NamesSecret() && path.IsSecret(strings.Trim(rest, " -['\"\n"))
	}
	if holds(path, line) {
		return line
	}
	for _, at := range assignment().FindAllStringSubmatchIndex(line, -1) {
		if holds(path.Child(line[at[2]:at[3]]), line[at[1]:]) {
			return line[at[1]:]
		}
	}
	return ""
}
