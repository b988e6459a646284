package verify

import (
	"errors"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

// Token is a Firebase ID token, with what it says of itself. Whether that is true
// is for the functions to check.
type Token struct {
	secret, uid, project string
}

// ParseToken reads a token as it is pasted: with or without "Bearer" and spaces
// around it. The error never quotes it.
func ParseToken(pasted string) (Token, error) {
	words := strings.Fields(pasted)
	if len(words) > 0 && strings.EqualFold(words[0], "Bearer") {
		words = words[1:]
	}
	if len(words) == 1 {
		var claims jwt.RegisteredClaims
		_, _, err := jwt.NewParser().ParseUnverified(words[0], &claims)
		if err == nil && claims.Subject != "" && len(claims.Audience) == 1 {
			return Token{secret: words[0], uid: claims.Subject, project: claims.Audience[0]}, nil
		}
	}
	return Token{}, errors.New("the token is not a Firebase ID token: give what getIdToken() returns for a signed-in user")
}
