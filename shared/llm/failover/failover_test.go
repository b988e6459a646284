package failover_test

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hadome/hadome/shared/llm"
	"github.com/hadome/hadome/shared/llm/failover"
)

// try runs a chain whose links end as given, and counts those that were asked.
func try(t *testing.T, ends ...error) (reply llm.Reply, asked int, err error) {
	var chain failover.Chain
	for i, end := range ends {
		chain = append(chain, failover.Link{Name: strconv.Itoa(i), Provider: llm.ProviderFunc(func(context.Context, llm.Request) (llm.Reply, error) {
			asked++
			return llm.Reply{}, end
		})})
	}
	reply, err = chain.Generate(t.Context(), llm.Request{})
	return reply, asked, err
}

func failure(kind llm.Kind, wait time.Duration) error {
	return &llm.Error{Kind: kind, RetryAfter: wait, Err: errors.New("no")}
}

func TestOnlyAFailureThatCostNothingMovesOn(t *testing.T) {
	for _, kind := range []llm.Kind{llm.NotBilled, llm.Saturated, llm.RateLimited, llm.Unfunded} {
		reply, asked, err := try(t, failure(kind, 0), nil, nil)
		require.NoError(t, err)
		assert.Equal(t, "1", reply.Provider)
		assert.Equal(t, 2, asked)
	}
	for _, doubtful := range []error{failure(llm.MaybeBilled, 0), errors.New("unexplained")} {
		reply, asked, err := try(t, failure(llm.NotBilled, 0), doubtful, nil)
		assert.Equal(t, llm.MaybeBilled, llm.Classify(err).Kind)
		assert.Equal(t, "1", reply.Provider)
		assert.Equal(t, 2, asked)
	}
}

func TestAWholeChainFailsForItsMostHopefulReason(t *testing.T) {
	unfunded, down := failure(llm.Unfunded, time.Second), failure(llm.NotBilled, 0)
	for _, tc := range []struct {
		ends []error
		kind llm.Kind
		wait time.Duration
	}{
		{[]error{unfunded, unfunded}, llm.Unfunded, 0},
		{[]error{unfunded, down}, llm.NotBilled, 0},
		{[]error{failure(llm.RateLimited, time.Hour), failure(llm.Saturated, time.Minute), failure(llm.Saturated, 0), unfunded}, llm.Saturated, time.Minute},
	} {
		_, _, err := try(t, tc.ends...)
		assert.Equal(t, tc.kind, llm.Classify(err).Kind)
		assert.Equal(t, tc.wait, llm.Classify(err).RetryAfter)
	}
}

func TestAnEmptyChainSaysSo(t *testing.T) {
	_, _, err := try(t)
	assert.EqualError(t, err, "failover: the chain has no links (not billed)")
}
