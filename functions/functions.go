// Package functions lists what is deployed. Each folder beside this file is one
// function.
package functions

import (
	"net/http"

	"github.com/hadome/hadome/functions/dailyreport"
	"github.com/hadome/hadome/functions/examplesentences"
	"github.com/hadome/hadome/functions/extract"
	"github.com/hadome/hadome/functions/quotastatus"
	"github.com/hadome/hadome/functions/readingcheck"
	"github.com/hadome/hadome/functions/studyadvice"
	"github.com/hadome/hadome/functions/wordenrichment"
	"github.com/hadome/hadome/internal/app"
	"github.com/hadome/hadome/internal/feature"
)

// Features are the AI features. A policy chooses which of them are served.
var Features = []*feature.Feature{
	extract.Feature,
	readingcheck.Feature,
	wordenrichment.Feature,
	examplesentences.Feature,
	studyadvice.Feature,
}

// All is the functions of a program that has these features.
func All(features []*feature.Feature) []app.Function {
	var all []app.Function
	for _, f := range features {
		all = append(all, app.Function{Name: f.Name, Handler: func(a *app.App) http.Handler { return a.Endpoints.Feature(f.Name) }})
	}
	return append(all,
		app.Function{Name: quotastatus.Name, Handler: quotastatus.Handler},
		app.Function{Name: dailyreport.Name, Handler: dailyreport.Handler, Private: true},
	)
}
