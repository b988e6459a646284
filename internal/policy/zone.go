package policy

import (
	"fmt"
	"time"
	_ "time/tzdata" // a container need not carry the zone files
)

// Zone is the time zone in which days and months turn.
type Zone struct{ location *time.Location }

// UnmarshalText reads an IANA name.
func (z *Zone) UnmarshalText(name []byte) (err error) {
	z.location, err = time.LoadLocation(string(name))
	// "Local" would differ between the owner's machine and the cloud.
	if err != nil || len(name) == 0 || string(name) == "Local" {
		return fmt.Errorf("%q is not a time zone: write an IANA name such as Asia/Tokyo", name)
	}
	return nil
}

func (z Zone) String() string { return z.location.String() }
