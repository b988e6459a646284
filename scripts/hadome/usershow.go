package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/hadome/hadome/internal/app"
	"github.com/hadome/hadome/internal/guard/quota"
	"github.com/hadome/hadome/internal/live"
	"github.com/hadome/hadome/internal/money"
	"github.com/hadome/hadome/internal/refusal"
)

// userView is what user show prints.
type userView struct {
	UID        string                 `json:"uid"`
	Day        string                 `json:"day"`
	Account    userAccount            `json:"account"`
	Features   map[string]userFeature `json:"features"`
	Refunds    int                    `json:"refunds"`
	BurstTimes []time.Time            `json:"burstTimes"`
	OpenCalls  []openCall             `json:"openCalls"`
}

// userAccount is Auth's record, or why that is Unavailable.
type userAccount struct {
	Unavailable string    `json:"unavailable,omitempty"`
	Usable      *bool     `json:"usable,omitempty"`
	Paid        *bool     `json:"paid,omitempty"`
	Created     time.Time `json:"created,omitzero"`
}

type userFeature struct {
	Used int `json:"used"`
	quota.Allowance
	// Reason is empty if a call would be admitted.
	Reason            refusal.Reason `json:"reason,omitempty"`
	RetryAfterSeconds int            `json:"retryAfterSeconds,omitempty"`
}

type openCall struct {
	Feature string    `json:"feature"`
	Hold    money.USD `json:"heldUsd"`
	At      time.Time `json:"at"`
	Until   time.Time `json:"until"`
}

func showUser(ctx context.Context, out io.Writer, books *app.Books, uid string, asJSON bool) error {
	inForce, err := books.Live.Get(ctx)
	if err != nil {
		return fmt.Errorf("reading Firestore: %w", err)
	}
	p := inForce.Policy
	now := p.Local(books.Now())
	page, err := books.Ledger.Page(ctx, uid, quota.DayOf(now))
	if err != nil {
		return fmt.Errorf("reading Firestore: %w", err)
	}

	v := userView{UID: uid, Day: quota.DayOf(now)}
	account, usable, err := lookUpAccount(ctx, books, uid)
	if err != nil {
		v.Account.Unavailable = err.Error()
		account, usable = quota.Account{Created: establishedUser.Created}, true
	} else {
		v.Account = userAccount{Usable: &usable, Paid: &account.Paid, Created: p.Local(account.Created)}
	}
	v.fill(inForce, page.State(), account, usable, now)
	if asJSON {
		return printJSON(out, v)
	}
	return v.print(out, books.Config, inForce, now)
}

func lookUpAccount(ctx context.Context, books *app.Books, uid string) (_ quota.Account, usable bool, _ error) {
	if books.Env.FirestoreEmulator != "" && books.Env.AuthEmulator == "" {
		return quota.Account{}, false, errors.New("FIREBASE_AUTH_EMULATOR_HOST is not set, and an emulator's users are not looked for in the cloud")
	}
	verifier, err := books.Identity(ctx)
	if err != nil {
		return quota.Account{}, false, err
	}
	return verifier.Account(ctx, uid)
}

func (v *userView) fill(inForce *live.State, state quota.State, account quota.Account, usable bool, now time.Time) {
	p := inForce.Policy
	v.Features, v.BurstTimes, v.OpenCalls = map[string]userFeature{}, []time.Time{}, []openCall{}
	for _, at := range state.User.Recent {
		v.BurstTimes = append(v.BurstTimes, p.Local(at))
	}
	for _, open := range state.User.Open {
		v.OpenCalls = append(v.OpenCalls, openCall{open.Feature, open.Hold, p.Local(open.At), p.Local(open.Until)})
	}
	slices.SortFunc(v.OpenCalls, func(a, b openCall) int { return a.At.Compare(b.At) })

	state = quota.Lapsed(state, p.Limits.RefundsPerDay, now)
	today := state.User.Days[v.Day]
	v.Refunds = today.Refunds
	for _, name := range p.Served() {
		rules, call := p.Rules(name), quota.Call{Feature: name, Account: account, Hold: p.MaxHold(name, now)}
		f := userFeature{Used: today.Uses[name], Allowance: quota.Left(rules, state.User, call, now)}
		switch refused := quota.Check(rules, state, call, now); {
		case !usable:
			f.Reason = refusal.Unauthenticated
		case inForce.IsPaused(name):
			f.Reason = refusal.Paused
		case refused != nil:
			f.Reason, f.RetryAfterSeconds = refused.Reason, refused.RetryAfterSeconds()
		}
		v.Features[name] = f
	}
}

func (v userView) print(out io.Writer, cfg app.Config, inForce *live.State, now time.Time) error {
	var features []table.Row
	for _, name := range inForce.Policy.Served() {
		f, wait := v.Features[name], ""
		if f.RetryAfterSeconds > 0 {
			wait = (time.Duration(f.RetryAfterSeconds) * time.Second).String()
		} else if f.Reason != "" {
			wait = "will not help"
		}
		features = append(features, table.Row{name, f.Used, f.Limit, cmp.Or(string(f.Reason), "admitted"), wait})
	}
	var burst, open []string
	for _, at := range v.BurstTimes {
		burst = append(burst, at.Format(time.DateTime))
	}
	for _, c := range v.OpenCalls {
		open = append(open, fmt.Sprintf("%s (holds %s until %s)", c.Feature, c.Hold, c.Until.Format(time.DateTime)))
	}
	return printText(out,
		fmt.Sprintf("%q of %s, %s (%s)", v.UID, whose(cfg), v.Day, now.Location()),
		"Account: "+v.Account.String(),
		grid(table.Row{"Feature", "Used", "Limit", "A call now", "Wait"}, features),
		list(
			table.Row{"Burst times", namesOrNone(burst)},
			table.Row{"Refunds", fmt.Sprintf("%d of %d", v.Refunds, inForce.Policy.Limits.RefundsPerDay)},
			table.Row{"Open calls", namesOrNone(open)},
		),
		controlsOf(inForce, now).lines(),
	)
}

func (a userAccount) String() string {
	switch {
	case a.Unavailable != "":
		return "unavailable: " + a.Unavailable + "\nWhat follows takes it for an established free account."
	case !*a.Usable:
		return "unknown to Firebase Auth, deleted or disabled"
	}
	kind := "free"
	if *a.Paid {
		kind = "paid"
	}
	if a.Created.IsZero() {
		return kind + ", with no creation time"
	}
	return kind + ", created " + a.Created.Format(time.DateTime)
}
