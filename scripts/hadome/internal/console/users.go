package console

import (
	"time"

	"github.com/hadome/hadome/internal/emulator/auth"
)

// userKind is a kind of user, with its label in each language.
type userKind struct{ Name, Ja, En string }

var userKinds = []userKind{
	{"established", "既存", "Established"},
	{"new", "新規", "New"},
	{"paid", "有料", "Paid"},
	{"anonymous", "匿名", "Anonymous"},
}

// EstablishedUser is too old for any policy to call new.
var EstablishedUser = auth.User{UID: "dev-established", Created: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)}

// UserOf is dev's user of a kind: established, new, paid or anonymous. Each keeps
// its uid, so that its calls add up, from the playground and the command alike.
func UserOf(kind string, now time.Time) (user auth.User, ok bool) {
	user = EstablishedUser
	user.UID = "dev-" + kind
	switch kind {
	case "established":
	case "new":
		user.Created = now
	case "paid":
		user.Paid = true
	case "anonymous":
		user.Anonymous = true
	default:
		return auth.User{}, false
	}
	return user, true
}
