package paced_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hadome/hadome/shared/llm"
	"github.com/hadome/hadome/shared/llm/paced"
	"github.com/hadome/hadome/shared/pace"
)

// Any Go program can pace any provider, with no Firestore.
func Example() {
	model := llm.ProviderFunc(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{Text: "Hello.", Finish: llm.Complete, Usage: &llm.Usage{Input: 10, Output: 2}}, nil
	})
	window := pace.NewWindow(pace.Limits{TPM: 30_000, RPM: 2, MaxWait: time.Second})
	provider := paced.New(model, window, nil)

	ctx := context.Background()
	for range 3 {
		reply, err := provider.Generate(ctx, llm.Request{Input: "Say hello.", MaxOutputTokens: 100})
		if err != nil {
			fmt.Println(llm.Classify(err).Kind)
			continue
		}
		fmt.Println(reply.Text)
	}
	use, _ := provider.Snapshot(ctx)
	fmt.Printf("%+v\n", use)
	// Output:
	// Hello.
	// Hello.
	// saturated
	// {TokensUsed:24 RequestsUsed:2 TPMLimit:30000 RPMLimit:2 WindowMs:60000}
}

var request = llm.Request{Input: "hi", MaxOutputTokens: 100}

func TestTheEstimateIsBookedFirstAndStandsUnlessTheUsageIsKnown(t *testing.T) {
	estimate := request.MaxUsage().Total()
	for name, tc := range map[string]struct {
		reply llm.Reply
		err   error
		want  int
	}{
		"usage":         {reply: llm.Reply{Usage: &llm.Usage{Input: 5, Output: 7}}, want: 12},
		"no usage":      {want: estimate},
		"broken stream": {err: errors.New("reset"), want: estimate},
		"not billed":    {err: &llm.Error{Kind: llm.NotBilled}},
	} {
		t.Run(name, func(t *testing.T) {
			window := pace.NewWindow(pace.Limits{TPM: 1000})
			used := func() int {
				snap, err := window.Snapshot(t.Context())
				require.NoError(t, err)
				return snap.TokensUsed
			}
			_, err := paced.New(llm.ProviderFunc(func(context.Context, llm.Request) (llm.Reply, error) {
				assert.Equal(t, estimate, used())
				return tc.reply, tc.err
			}), window, nil).Generate(t.Context(), request)

			assert.Equal(t, tc.err, err)
			assert.Equal(t, tc.want, used())
		})
	}
}

func TestAWaitIsLoggedAndLeavesTimeToAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		p := paced.New(llm.ProviderFunc(func(context.Context, llm.Request) (llm.Reply, error) { return llm.Reply{}, nil }),
			pace.NewWindow(pace.Limits{RPM: 1}), slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
		within := func(d time.Duration) error {
			ctx, cancel := context.WithTimeout(t.Context(), d)
			defer cancel()
			_, err := p.Generate(ctx, request)
			return err
		}
		require.NoError(t, within(time.Second))

		busy := llm.Classify(within(65 * time.Second))
		assert.Equal(t, llm.Saturated, busy.Kind)
		assert.Equal(t, 63*time.Second, busy.RetryAfter)

		require.NoError(t, within(70*time.Second))
		assert.Contains(t, log.String(), `level=INFO msg="waited for the window" waitMs=63000 cause=rpm`)
		assert.Regexp(t, `level=DEBUG msg=window tokensUsed=\d+ requestsUsed=1 tpmLimit=0 rpmLimit=1 windowMs=60000`, log.String())
	})
}
