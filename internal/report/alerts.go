package report

import (
	"fmt"
	"time"

	"github.com/hadome/hadome/internal/channel"
	"github.com/hadome/hadome/internal/guard/quota"
	"github.com/hadome/hadome/internal/live"
	"github.com/hadome/hadome/internal/money"
)

// Sighting is the counters as one call saw them.
type Sighting struct {
	// At is on the policy's calendar.
	At    time.Time
	State quota.State
	// RefusedHold is the hold of a call that a budget refused.
	RefusedHold money.USD
}

// Alerts is the alerts that are true of a sighting and not yet posted. It goes by
// levels, not crossings, so an alert that one call fails to post is raised by the
// next.
func Alerts(s *live.State, seen Sighting) []channel.Message {
	var alerts []channel.Message
	p, day := s.Policy, quota.DayOf(seen.At)
	w := writer{lang: p.Language}
	raise := func(id string, text func() string) {
		if _, posted := s.Posted[id]; !posted {
			alerts = append(alerts, channel.Message{ID: id, Kind: "alert", Text: "⚠️ " + p.Name + ": " + text()})
		}
	}

	calls, limit := seen.State.Day.Calls, p.Limits.GlobalPerDay
	for _, level := range levels(calls, limit, false) {
		raise(fmt.Sprintf("global_cap/%s/%d", day, level), func() string {
			return w.words("全体の枠が%d%%に達しました（%d/%d、%s）", "the global cap has reached %d%% (%d/%d on %s)", level, calls, limit, day)
		})
	}

	if free := limit - p.Limits.ReservedForPaid; 0 < free && free < limit && seen.State.Day.FreeCalls >= free {
		raise("free_calls/"+day, func() string {
			return w.words("無料アカウントの枠（%d回）がいっぱいです（%s）", "free accounts have used all of their %d calls (%s)", free, day)
		})
	}

	for _, b := range []struct {
		budget         *money.USD
		spent          money.USD
		period, ja, en string
	}{
		{p.Limits.Budget.PerDay, seen.State.Day.Spent, day, "1日の予算", "the day's budget"},
		{p.Limits.Budget.PerMonth, seen.State.Month.Spent, quota.MonthOf(day), "月の予算", "the month's budget"},
	} {
		if b.budget == nil {
			continue
		}
		// Spend stops short of a budget, so it is full once it has no room for a call.
		full := seen.RefusedHold > 0 && seen.RefusedHold <= *b.budget && b.spent+seen.RefusedHold > *b.budget
		for _, level := range levels(b.spent, *b.budget, full) {
			raise(fmt.Sprintf("budget/%s/%d", b.period, level), func() string {
				return w.words("%sが%d%%に達しました（%s / %s、%s）", "%s has reached %d%% (%s of %s in %s)",
					w.lang.Pick(b.ja, b.en), level, dollars(b.spent), *b.budget, b.period)
			})
		}
	}

	for _, name := range p.Models.Chain {
		if rest := s.Rests[name]; rest.Unfunded && seen.At.Before(rest.Until) {
			raise("unfunded/"+name+"/"+quota.DayOf(p.Local(rest.Since)), func() string {
				return w.words("%s が残高不足か利用額の上限で止まっています", "%s is unfunded: its balance is empty or its spending cap is reached", providerLabel(name))
			})
		}
	}
	return alerts
}

// levels is the percentages that used has reached. A limit of zero is a choice,
// and no news.
func levels[N int | money.USD](used, limit N, full bool) (reached []int) {
	if limit > 0 && used >= limit-limit/5 {
		reached = append(reached, 80)
	}
	if limit > 0 && (used >= limit || full) {
		reached = append(reached, 100)
	}
	return reached
}
