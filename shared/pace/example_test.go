package pace_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hadome/hadome/shared/pace"
)

func ExampleWindow_Wait() {
	ctx := context.Background()
	window := pace.NewWindow(pace.Limits{TPM: 30_000, RPM: 500})

	booking, err := window.Wait(ctx, 4000) // the most that the request can use
	if err != nil {
		log.Fatal(err)
	}
	// Send the request here, and then say what it did use.
	if err := booking.Settle(ctx, 1200); err != nil {
		log.Fatal(err)
	}

	use, _ := window.Snapshot(ctx)
	fmt.Println(use.TokensUsed, "of", use.TPMLimit)
	// Output: 1200 of 30000
}
