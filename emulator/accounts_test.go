package emulator_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hadome/hadome/internal/emulator/auth"
	"github.com/hadome/hadome/internal/refusal"
)

func TestOnlyANewFreeAccountStopsAtThree(t *testing.T) {
	anHourAgo := morning.Add(-time.Hour)
	onBoth(t, setup{}, func(t *testing.T, w *world) {
		for _, c := range []struct {
			name    string
			account auth.User
			fourth  refusal.Reason
		}{
			{"old", auth.User{Created: morning.Add(-25 * time.Hour)}, answered},
			{"new", auth.User{Created: anHourAgo}, refusal.NewAccount},
			{"new and paid", auth.User{Created: anHourAgo, Paid: true}, answered},
			{"with no creation time", auth.User{}, refusal.NewAccount},
		} {
			u := w.signUp(c.account)
			w.use(u, "extract", 3)

			reply := w.call(u, "extract")

			require.Equal(t, c.fourth, reply.Reason(), c.name)
			if c.fourth != answered {
				assert.Equal(t, http.StatusTooManyRequests, reply.Status, c.name)
				assert.Equal(t, new(3), reply.Error.Details.Limit, c.name)
				assert.Equal(t, 3, w.uses(u, "extract"), c.name)
			}
		}
	})
}

func TestANewAccountIsAdmittedWhenItComesOfAge(t *testing.T) {
	onBoth(t, setup{}, func(t *testing.T, w *world) {
		u := w.signUp(auth.User{Created: morning.Add(-23 * time.Hour)})
		w.use(u, "extract", 3)

		reply := w.call(u, "extract")
		require.Equal(t, refusal.NewAccount, reply.Reason())
		require.Equal(t, 57*60, reply.Error.Details.RetryAfterSeconds)

		w.advance(57*time.Minute - time.Second)
		assert.Equal(t, refusal.NewAccount, w.call(u, "extract").Reason())
		w.advance(time.Second)
		assert.Equal(t, 6, w.call(u, "extract").Quota.Remaining)
	})
}

func TestThePlanComesFromTheRecordAndNotFromTheToken(t *testing.T) {
	onBoth(t, setup{}, func(t *testing.T, w *world) {
		lapsed := w.signUp(auth.User{Created: morning, Paid: true})
		w.signUp(auth.User{UID: lapsed.uid, Created: morning})

		assert.Equal(t, 3, w.call(lapsed, "extract").Quota.Limit)
	})
}

func TestAUIDThatNoDocumentCouldBeNamedHasItsOwnCount(t *testing.T) {
	onBoth(t, setup{}, func(t *testing.T, w *world) {
		for _, uid := range []string{"a", "a/b", "a/b/c", "__x__", "..", "山田"} {
			u := w.signUp(auth.User{UID: uid, Created: morning.AddDate(-1, 0, 0)})
			w.use(u, "extract", 2)
			assert.Equal(t, 2, w.uses(u, "extract"), uid)
		}
	})
}
