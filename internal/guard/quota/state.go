// Package quota is the guard's rules, and nothing else: functions from limits,
// state, a call and a time to a decision and the next state. It reads no clock
// and no store, and never changes the state that it is given.
//
// A time is passed in the policy's zone, which is how the rules know the day.
package quota

import (
	"maps"
	"slices"
	"time"

	"github.com/hadome/hadome/internal/money"
)

// Limits are the caps that apply to one feature. A cap of zero allows nothing;
// a rule that is off is nil.
type Limits struct {
	PerDay, PaidPerDay int
	NewAccount         *NewAccount
	Burst              *Burst

	GlobalPerDay, ReservedForPaid int
	DayBudget, MonthBudget        *money.USD

	// RefundsPerDay is how many uses a user gets back a day for wasted calls.
	RefundsPerDay int
}

// NewAccount lowers the daily cap of free accounts younger than Age.
type NewAccount struct {
	Age    time.Duration
	PerDay int
}

// Burst admits a user at most Calls times in any Window.
type Burst struct {
	Calls  int
	Window time.Duration
}

// Account is what the rules know of a user. A zero Created counts as new.
type Account struct {
	Paid    bool
	Created time.Time
}

// Call is a call that asks to be admitted.
type Call struct {
	ID      string
	Feature string
	Account Account
	// Hold is the most that it can cost.
	Hold money.USD
	// Lease is how long it may stay open before it is taken for dead.
	Lease time.Duration
	// Request and Digest stand for its requestId and its input; both are empty
	// without a requestId.
	Request, Digest string
}

// State is all that a decision reads: one user, one day and its month.
type State struct {
	User  User
	Day   Day
	Month Pot
}

// User is one user's counters.
type User struct {
	// Days is keyed by day and never reset, so a slow clock cannot reopen one.
	Days map[string]UserDay `firestore:"days"`
	// Recent holds the times of the latest admissions, oldest first.
	Recent []time.Time `firestore:"recent"`
	// Open holds, by id, the calls that are admitted and not yet settled.
	Open map[string]Open `firestore:"open"`
}

// UserDay is what a user did on one day.
type UserDay struct {
	Uses    map[string]int `firestore:"uses"`
	Refunds int            `firestore:"refunds,omitempty"`
}

// Open is an admitted call: what it took, and where to give that back.
type Open struct {
	Feature string    `firestore:"feature"`
	Day     string    `firestore:"day"`
	Paid    bool      `firestore:"paid,omitempty"`
	Hold    money.USD `firestore:"hold"`
	At      time.Time `firestore:"at"`
	Until   time.Time `firestore:"until"`
	Request string    `firestore:"request,omitempty"`
	Digest  string    `firestore:"digest,omitempty"`
}

// Day is everyone's counters for one day.
type Day struct {
	Calls     int `firestore:"calls"`
	FreeCalls int `firestore:"freeCalls"`
	Pot
}

// Pot is the money of a day or a month.
type Pot struct {
	Spent money.USD `firestore:"spent"`
	Held  money.USD `firestore:"held"`
	// HeldUntil is the latest lease. Whatever is held after it will not come back.
	HeldUntil time.Time `firestore:"heldUntil"`
}

// edit returns a copy of u that can be changed, day's entry included.
func (u User) edit(day string) User {
	next := User{Days: clone(u.Days), Recent: slices.Clone(u.Recent), Open: clone(u.Open)}
	next.Days[day] = UserDay{Uses: clone(u.Days[day].Uses), Refunds: u.Days[day].Refunds}
	return next
}

// clone is maps.Clone that never returns nil.
func clone[V any](m map[string]V) map[string]V {
	c := make(map[string]V, len(m)+1)
	maps.Copy(c, m)
	return c
}
