package plan

import (
	"math"
	"strconv"
	"time"

	"github.com/hadome/hadome/internal/money"
	"github.com/hadome/hadome/internal/policy"
)

// Proposal is limits under which the worst month fits a budget.
type Proposal struct {
	Budget money.USD `json:"budgetUsd"`
	// Fits is false when the budget is below Least, the cost of one worst call a
	// day. There are then no Settings.
	Fits  bool      `json:"fits"`
	Least money.USD `json:"leastBudgetUsd"`

	GlobalPerDay int `json:"globalPerDay"`
	// Month is the worst month under that cap alone, with no budget rule.
	Month money.USD `json:"worstMonthUsd"`
	// Settings are keyed as policy.With takes them.
	Settings map[string]string `json:"settings,omitempty"`
}

// Propose finds the highest global cap whose worst month is within budget, at the
// highest prices of the coming 31 days. The budgets beside it are a second line.
func Propose(p *policy.Policy, now time.Time, budget money.USD) Proposal {
	call := worst(p, dearest(p, now), p.Served()...).Call
	pr := Proposal{Budget: budget, Least: times(call, monthDays), GlobalPerDay: p.Limits.GlobalPerDay}
	if pr.Least > 0 { // or else any cap fits
		pr.GlobalPerDay = int(min(budget/pr.Least, math.MaxInt32))
	}
	if pr.Fits = budget >= pr.Least; !pr.Fits {
		return pr
	}
	pr.Month = times(pr.Least, pr.GlobalPerDay)
	pr.Settings = map[string]string{
		"limits.global_per_day":       strconv.Itoa(pr.GlobalPerDay),
		"limits.budget.usd_per_day":   min(roundUp(budget/monthDays, money.Dollar/100), budget).Decimal(),
		"limits.budget.usd_per_month": budget.Decimal(),
	}
	// Paid accounts keep their share of a lower cap, and not all of it.
	if l := p.Limits; l.ReservedForPaid > 0 {
		if whole := max(l.GlobalPerDay, l.ReservedForPaid); pr.GlobalPerDay < whole {
			reserved := float64(l.ReservedForPaid) * float64(pr.GlobalPerDay) / float64(whole)
			pr.Settings["limits.reserved_for_paid"] = strconv.Itoa(int(reserved))
		}
	}
	return pr
}
