package rollout

import (
	"fmt"
	"strconv"

	"goproxy/internal/compliance"
	"goproxy/internal/modules/rollout/health"
)

// outcome is one run of a user's check. Its JSON is part of a stored format.
type outcome struct {
	Check string `json:"check"`
	// Asked is a digest of the function, the masked arguments and the path.
	Asked string `json:"asked"`
	// Text tells how expect and match have ended, or why there is no result. It is empty if there was nothing to tell.
	Text   string `json:"text,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Amount is set for as_before.
	Amount *amount `json:"amount,omitempty"`
}

// amount is a number, or the size of a list or a mapping.
type amount struct {
	Number float64 `json:"number"`
	// Of names what gave it, and Percent is how far it may move.
	Of      string  `json:"of"`
	Percent float64 `json:"percent"`
}

func (o outcome) isOfSameCheck(other outcome) bool {
	return o.Check == other.Check && o.Asked == other.Asked
}

// finding judges an outcome beside an earlier one, which may be nil.
func (o outcome) finding(before *outcome) health.Finding {
	switch {
	case o.Failed || o.Amount == nil:
		return health.Finding{Check: o.Check, Text: o.Text, Failed: o.Failed}
	case before == nil || before.Amount == nil:
		return health.NotMade(o.Check, "as_before has no earlier value to compare with")
	}
	plain := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	now, was := o.Amount, before.Amount
	holds, verdict := compliance.Within(now.Number, was.Number, now.Percent), "within"
	if !holds {
		verdict = "not within"
	}
	text := fmt.Sprintf("%s was %s, and is %s, which is %s %s%%", now.Of, plain(was.Number), plain(now.Number), verdict, plain(now.Percent))
	return health.Finding{Check: o.Check, Text: text, Failed: !holds}
}
