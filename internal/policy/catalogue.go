package policy

import (
	"regexp"
	"strings"
	"time"

	"github.com/hadome/hadome/internal/money"
)

// model is what Hadome knows of a model without being told.
type model struct {
	// prices are in order of date, and the first has none.
	prices []datedPrice
	// thinking is the lowest thinking level that the model has.
	thinking string
	// retires is the date from which it may be shut down, if one is announced.
	retires time.Time
}

// datedPrice is in force from its date on. A date begins in UTC, which is before
// it does for either vendor, so that a rise is never late.
type datedPrice struct {
	from time.Time
	money.Price
}

const cent = money.Dollar / 100

var (
	// pricesChecked is when the catalogue was last compared with the vendors' lists.
	pricesChecked = time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)

	newYear2027 = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)

	flashPrices = []datedPrice{
		{Price: money.Price{Input: 75 * cent, Output: 375 * cent}},
		{newYear2027, money.Price{Input: 150 * cent, Output: 750 * cent}},
	}

	catalogue = map[string]model{
		"gemini-3.5-flash-lite": {prices: steady(30*cent, 250*cent), thinking: "minimal"},
		"gemini-3.1-flash-lite": {prices: steady(25*cent, 150*cent), thinking: "minimal", retires: time.Date(2027, time.May, 7, 0, 0, 0, 0, time.UTC)},
		"gemini-3.6-flash":      {prices: flashPrices, thinking: "minimal"},
		"gemini-3.8-flash":      {prices: flashPrices, thinking: "low"},
		"gpt-4o":                {prices: steady(250*cent, 1000*cent)},
		"o1":                    {prices: steady(1500*cent, 6000*cent)},
	}
)

func steady(input, output money.USD) []datedPrice {
	return []datedPrice{{Price: money.Price{Input: input, Output: output}}}
}

func (m model) priceAt(at time.Time) (price money.Price) {
	for _, p := range m.prices {
		if !at.Before(p.from) {
			price = p.Price
		}
	}
	return price
}

// snapshot is the suffix with which a provider names one version of a model.
var snapshot = regexp.MustCompile(`-(\d{3}|\d{4}-\d{2}-\d{2})$`)

// baseModel is a model's id without the ways in which replies decorate it.
func baseModel(id string) string {
	if id == "gpt-4o-2024-05-13" {
		return id // the one snapshot that costs more than its model
	}
	return snapshot.ReplaceAllString(strings.TrimPrefix(id, "models/"), "")
}
