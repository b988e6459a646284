package refusal

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEveryMessageIsWholeInBothLanguages(t *testing.T) {
	var all []Refusal
	for reason := range reasons {
		assert.NotZero(t, reason.Status().HTTP)
		all = append(all, Refusal{Reason: reason})
	}
	for cause := WrongMethod; cause <= BadAppCheck; cause++ {
		assert.Contains(t, causes, cause)
		all = append(all, Refusal{Reason: InvalidInput, Cause: cause})
	}
	for _, r := range all {
		assert.Regexp(t, `^[^{}]*\p{Hiragana}[^{}]*$`, r.Message(Japanese))
		assert.Regexp(t, `^[ -z]+$`, r.Message(English))
	}
}

func TestAWaitIsRoundedUp(t *testing.T) {
	for wait, want := range map[time.Duration]string{
		time.Millisecond:             "in 1 second.",
		41500 * time.Millisecond:     "in 42 seconds.",
		10*time.Minute + time.Second: "in 11 minutes.",
		16 * time.Hour:               "in 16 hours.",
		100 * time.Hour:              "in 5 days.",
	} {
		assert.Contains(t, (&Refusal{Reason: Burst, RetryAfter: wait}).Message(English), want)
	}
	assert.Equal(t, 42, (&Refusal{RetryAfter: 41001 * time.Millisecond}).RetryAfterSeconds())
}

func TestAFieldNameStaysText(t *testing.T) {
	r := Refusal{Reason: InvalidInput, Cause: UnknownField, Field: "{hint}\n%d", Hint: "text"}
	assert.Equal(t, `Unknown field "{hint}\n%d". The fields are: text.`, r.Message(English))
}
