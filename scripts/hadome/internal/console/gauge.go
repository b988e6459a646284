package console

import (
	"fmt"
	"maps"
	"slices"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/hadome/hadome/internal/refusal"
	"github.com/hadome/hadome/internal/report"
)

// percent is a length in a drawing. Lengths are SVG attributes, since the content
// policy allows no inline style.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

// share is part of whole, never so small that something looks like nothing.
func share[N ~int | ~int64](part, whole N) percent {
	if part <= 0 {
		return 0
	}
	return percent(min(max(100*float64(part)/float64(whole), 1), 100))
}

// count groups digits by three, as both languages do.
func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// gauge is a figure against its limit. Without Used it is unavailable, and
// without Limit it has none.
type gauge struct {
	ID, Label   string
	Used, Limit string
	Note        string
	// Fill is what is used, and Reach that and what is held.
	Fill, Reach percent
	Full        bool
}

// Near reports whether most of the limit is gone.
func (g gauge) Near() bool { return g.Reach >= 80 }

func (g gauge) counting(used, limit int) gauge {
	g.Used, g.Limit, g.Full = count(used), count(limit), used >= limit
	g.Fill, g.Reach = share(used, limit), share(used, limit)
	return g
}

func (g gauge) spending(lang refusal.Language, m report.Money) gauge {
	g.Used = m.Spent.String()
	if m.Held > 0 {
		g.Note = fmt.Sprintf(lang.Pick("ほかに %s を確保中", "and %s held"), m.Held)
	}
	if m.Budget != nil {
		g.Limit, g.Full = m.Budget.String(), m.Spent+m.Held >= *m.Budget
		g.Fill, g.Reach = share(m.Spent, *m.Budget), share(m.Spent+m.Held, *m.Budget)
	}
	return g
}

func todayGauges(lang refusal.Language, f *report.Figures) []gauge {
	calls := gauge{ID: "calls", Label: lang.Pick("全体の枠", "Global cap")}
	day := gauge{ID: "day", Label: lang.Pick("今日の予算", "Day’s budget")}
	month := gauge{ID: "month", Label: lang.Pick("今月の予算", "Month’s budget")}
	if f == nil {
		return []gauge{calls, day, month}
	}
	if f.InFlight > 0 {
		calls.Note = fmt.Sprintf(lang.Pick("うち %d 件が処理中", "%d in flight"), f.InFlight)
	}
	return []gauge{calls.counting(f.Calls.Used, f.Calls.Limit), day.spending(lang, f.Money), month.spending(lang, f.Month)}
}

func windowGauges(lang refusal.Language, windows map[string]report.Window) (gauges []gauge) {
	for _, name := range slices.Sorted(maps.Keys(windows)) {
		w := windows[name]
		if w.Snapshot == nil {
			gauges = append(gauges, gauge{ID: "window-" + name, Label: name, Note: w.Unavailable})
			continue
		}
		add := func(id, unit string, used, limit int) {
			if limit > 0 {
				label := fmt.Sprintf(lang.Pick("%s・直近 %[3]g 秒の%[2]s", "%s %s, last %g s"), name, unit, float64(w.WindowMs)/1000)
				gauges = append(gauges, gauge{ID: id + name, Label: label}.counting(used, limit))
			}
		}
		add("tokens-", lang.Pick("トークン", "tokens"), w.TokensUsed, w.TPMLimit)
		add("requests-", lang.Pick("リクエスト", "requests"), w.RequestsUsed, w.RPMLimit)
	}
	return gauges
}
