package cisco

import (
	"strings"

	"goproxy/drivers"
	"goproxy/internal/lazy"
)

var stampComment = lazy.Regexp(`^! ?(Last configuration change at|NVRAM config last updated at|No configuration change since|` +
	`Command:|Time:|Running configuration last done at|Startup config saved at)`)

// Stable implements [drivers.Archiver]. The body of a banner is kept whatever it says.
func (s Syntax) Stable(config string) (string, error) {
	var stable strings.Builder
	var last string
	hasPorts := false
	for rest := config; rest != ""; {
		whole := rest
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		text := strings.TrimSpace(line)
		if b, ok := cutBlock(line, rest); ok && b.closed {
			line, rest = strings.TrimSuffix(whole[:len(whole)-len(b.rest)], "\n"), b.rest
		} else if stable.Len() == 0 && (text == "" || text == "!") || isVolatile(text) || stampComment().MatchString(line) {
			continue
		}
		if stable.WriteString(line + "\n"); text != "" {
			last, hasPorts = text, hasPorts || strings.HasPrefix(line, "interface ")
		}
	}
	// NX-OS marks no end, but prints its ports late. IOS shows a login of low privilege a config with nothing in it.
	if !hasPorts || strings.Contains(last, "--More--") || !s.nexus && last != "end" {
		return "", drivers.ErrCutShort
	}
	return strings.TrimRight(stable.String(), "\r\n") + "\n", nil
}
