// Function is the deployed program, with a main like the one that Google's
// buildpack writes, but on loopback.
package main

import (
	"log"
	"os"

	"github.com/GoogleCloudPlatform/functions-framework-go/funcframework"

	_ "github.com/hadome/hadome" // registers the functions
)

func main() { log.Fatal(funcframework.StartHostPort("127.0.0.1", os.Getenv("PORT"))) }
