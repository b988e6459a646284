package gemini

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // daily quotas reset on Pacific time, wherever this runs

	"google.golang.org/genai"

	"github.com/hadome/hadome/shared/llm"
	"github.com/hadome/hadome/shared/llm/internal/attempt"
)

var (
	// Google's own error bodies carry a status such as UNAVAILABLE. For any other
	// body the SDK puts the HTTP status line there.
	canonicalStatus = regexp.MustCompile(`^[A-Z_]+$`)
	spendingCap     = regexp.MustCompile(`(?i)spend(ing)?[ -]cap|credits are depleted`)
)

// classify sorts an error that came before any output.
func classify(err error) *llm.Error {
	api, ok := errors.AsType[genai.APIError](err)
	if !ok {
		// The SDK quotes a body that it cannot parse, and that may be the user's text.
		if strings.Contains(err.Error(), "nmarshal") || strings.Contains(err.Error(), "invalid stream chunk") {
			err = errors.New("the reply is not in Gemini's format")
		}
		return &llm.Error{Kind: llm.MaybeBilled, Err: fmt.Errorf("gemini: %w", err)}
	}
	if api.Code == 0 {
		// The SDK takes the code from any body with an error object, a gateway's too.
		return &llm.Error{Kind: llm.MaybeBilled, Err: errors.New("gemini: the error is not in Gemini's format")}
	}
	d := readDetails(api)
	failure := &llm.Error{
		Kind: attempt.KindOf(api.Code, canonicalStatus.MatchString(api.Status)),
		// Messages can quote the key or the prompt, so only the codes are passed on.
		Err: fmt.Errorf("gemini: HTTP %d %s", api.Code, strings.TrimSpace(api.Status+" "+d.reason)),
	}
	if failure.Kind == llm.RateLimited {
		switch {
		case spendingCap.MatchString(api.Message):
			failure.Kind = llm.Unfunded
		case d.perDay:
			// The short delay that comes with a daily quota is not true of it.
			failure.RetryAfter = untilPacificMidnight(time.Now())
		default:
			failure.RetryAfter = d.retryAfter
		}
	}
	return failure
}

// details is what an error's google.rpc details say.
type details struct {
	reason     string
	perDay     bool
	retryAfter time.Duration
}

func readDetails(api genai.APIError) details {
	var list []struct {
		Reason     string
		RetryDelay string
		Violations []struct{ QuotaID string }
		Metadata   struct {
			QuotaLimit string `json:"quota_limit"`
		}
	}
	// Details only refine the status, so ones in another shape are passed over.
	raw, _ := json.Marshal(api.Details)
	_ = json.Unmarshal(raw, &list)

	var d details
	for _, item := range list {
		d.reason += item.Reason
		d.perDay = d.perDay || strings.Contains(item.Metadata.QuotaLimit, "PerDay")
		for _, v := range item.Violations {
			d.perDay = d.perDay || strings.Contains(v.QuotaID, "PerDay")
		}
		if delay, err := time.ParseDuration(item.RetryDelay); err == nil {
			d.retryAfter = delay
		}
	}
	return d
}

func untilPacificMidnight(now time.Time) time.Duration {
	pacific, _ := time.LoadLocation("America/Los_Angeles") // embedded above
	y, m, d := now.In(pacific).Date()
	return time.Date(y, m, d+1, 0, 0, 0, 0, pacific).Sub(now)
}
