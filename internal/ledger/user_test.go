package ledger

import (
	"strconv"
	"testing"
	"time"

	gfirestore "cloud.google.com/go/firestore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hadome/hadome/internal/emulator/firestore/firestoretest"
	"github.com/hadome/hadome/internal/guard/quota"
	"github.com/hadome/hadome/internal/store"
)

func TestForgetErasesEveryAnswerAndKeepsWhatTheRulesRead(t *testing.T) {
	ctx := t.Context()
	t.Setenv("FIRESTORE_EMULATOR_HOST", firestoretest.Embedded(t).Addr())
	client, err := gfirestore.NewClient(ctx, firestoretest.Project())
	require.NoError(t, err)
	defer client.Close()
	l := New(store.New(client, store.Locking, time.Minute), "app")

	today := time.Date(2026, time.December, 25, 0, 1, 0, 0, time.UTC)
	admit := func(id string, at time.Time) Ticket {
		ticket := Ticket{
			UID: "u", At: at, Limits: quota.Limits{PerDay: 1000, GlobalPerDay: 1000},
			Call: quota.Call{ID: id, Feature: "f", Request: id, Lease: time.Hour},
		}
		v, err := l.Admit(ctx, ticket)
		require.NoError(t, err)
		require.True(t, v.Admitted())
		return ticket
	}
	answer := func(ticket Ticket) {
		_, err := l.Settle(ctx, ticket, Bill{Outcome: quota.Answered, Provider: "p", Answer: []byte("1")})
		require.NoError(t, err)
	}
	for i := range eraseBatch + 1 {
		answer(admit(strconv.Itoa(i), today.Add(-time.Hour)))
	}
	open := admit("open", today)

	f, err := l.Forget(ctx, "u", today)
	require.NoError(t, err)
	assert.Equal(t, eraseBatch+1, f.Erased.Answers)
	left, err := client.Collection(l.root + "requests").Documents(ctx).GetAll()
	require.NoError(t, err)
	assert.Empty(t, left)
	page, err := l.Page(ctx, "u", quota.DayOf(today))
	require.NoError(t, err)
	assert.Equal(t, map[string]quota.UserDay{"2026-12-25": {Uses: map[string]int{"f": 1}}}, page.user.Days)
	assert.Empty(t, page.user.Answered)
	assert.Contains(t, page.user.Open, "open")

	// With nothing left to keep, the document itself goes.
	answer(open)
	_, err = l.Forget(ctx, "u", today.AddDate(0, 0, 1))
	require.NoError(t, err)
	f, err = l.Forget(ctx, "u", today.AddDate(0, 0, 1))
	require.NoError(t, err)
	assert.False(t, f.Known)
}
