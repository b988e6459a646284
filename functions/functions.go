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
	"github.com/hadome/hadome/internal/endpoint"
	"github.com/hadome/hadome/internal/feature"
	"github.com/hadome/hadome/internal/refusal"
)

// Features are the AI features. A policy chooses which of them are served.
var Features = []*feature.Feature{
	extract.Feature,
	readingcheck.Feature,
	wordenrichment.Feature,
	examplesentences.Feature,
	studyadvice.Feature,
}

// Function is one deployed function.
type Function struct {
	Name string
	// Private is true of one that only Cloud Scheduler may call. Google Cloud
	// enforces that, by how the function is deployed.
	Private bool
	Handler func(*app.App) http.Handler
}

// All is the functions of a program that has these features.
func All(features []*feature.Feature) []Function {
	var all []Function
	for _, f := range features {
		all = append(all, Function{Name: f.Name, Handler: func(a *app.App) http.Handler { return a.Endpoints.Feature(f.Name) }})
	}
	return append(all,
		Function{Name: quotastatus.Name, Handler: quotastatus.Handler},
		Function{Name: dailyreport.Name, Handler: dailyreport.Handler, Private: true},
	)
}

// Mux serves functions from one instance, each at /NAME, and at
// /PROJECT/REGION/NAME where Firebase's clients look for an emulator's.
func Mux(a *app.App, functions []Function) *http.ServeMux {
	mux := http.NewServeMux()
	for _, f := range functions {
		h := f.Handler(a)
		mux.Handle("/"+f.Name, h)
		mux.Handle("/{project}/{region}/"+f.Name, h)
	}
	mux.Handle("/", endpoint.Refusing(refusal.NotServed, a.Policy.Language))
	return mux
}
