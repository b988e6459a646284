package auth

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	tokenSeconds        = 3600
	customTokenAudience = "https://identitytoolkit.googleapis.com/google.identity.identitytoolkit.v1.IdentityToolkit"

	anonymousProvider = "anonymous"
	passwordProvider  = "password"
	customProvider    = "custom"
)

// session is one sign-in. The refresh token carries it, so none is stored.
type session struct {
	UID      string
	Provider string
	Began    int64         // Unix seconds
	Claims   jwt.MapClaims // from a custom token
}

func newSession(uid, provider string) session {
	return session{UID: uid, Provider: provider, Began: time.Now().Unix()}
}

// idToken returns an unsigned ID token for a, issued now.
func (s session) idToken(project string, a account) string {
	var custom jwt.MapClaims
	_ = json.Unmarshal([]byte(a.Claims), &custom) // empty, or checked when it was saved

	claims := jwt.MapClaims{}
	maps.Copy(claims, custom)
	maps.Copy(claims, s.Claims)
	identities := map[string][]string{}
	if a.Email != "" {
		claims["email"], claims["email_verified"] = a.Email, a.EmailVerified
		identities["email"] = []string{a.Email}
	}
	if a.DisplayName != "" {
		claims["name"] = a.DisplayName
	}
	if s.Provider == anonymousProvider {
		claims["provider_id"] = anonymousProvider
	}
	now := time.Now().Unix()
	maps.Copy(claims, jwt.MapClaims{
		"iss":       "https://securetoken.google.com/" + project,
		"aud":       project,
		"sub":       a.UID,
		"user_id":   a.UID,
		"auth_time": s.Began,
		"iat":       now,
		"exp":       now + tokenSeconds,
		"firebase":  jwt.MapClaims{"identities": identities, "sign_in_provider": s.Provider},
	})
	return must(jwt.NewWithClaims(jwt.SigningMethodNone, claims).SignedString(jwt.UnsafeAllowNoneSignatureType))
}

func parseIDToken(token string) (uid string, issued int64, err error) {
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err != nil || claims.IssuedAt == nil {
		return "", 0, errors.New("INVALID_ID_TOKEN")
	}
	return claims.Subject, claims.IssuedAt.Unix(), nil
}

func (s session) refreshToken() string {
	return base64.RawURLEncoding.EncodeToString(must(json.Marshal(s)))
}

func parseRefreshToken(token string) (session, error) {
	var s session
	raw, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || json.Unmarshal(raw, &s) != nil {
		return session{}, errors.New("INVALID_REFRESH_TOKEN")
	}
	return s, nil
}

// parseCustomToken takes a JWT from the Admin SDK or, as Google's emulator
// does, its bare payload: {"uid": "…", "claims": {…}}.
func parseCustomToken(token string) (session, error) {
	var payload struct {
		jwt.RegisteredClaims
		UID    string        `json:"uid"`
		Claims jwt.MapClaims `json:"claims"`
	}
	var err error
	if strings.HasPrefix(token, "{") {
		err = json.Unmarshal([]byte(token), &payload)
	} else if _, _, err = jwt.NewParser().ParseUnverified(token, &payload); err == nil && !slices.Contains(payload.Audience, customTokenAudience) {
		err = errors.New("its audience is not a custom token's")
	}
	if err != nil {
		return session{}, fmt.Errorf("INVALID_CUSTOM_TOKEN : %w", err)
	}
	if payload.UID == "" {
		return session{}, errors.New("MISSING_IDENTIFIER : the custom token has no uid")
	}
	s := newSession(payload.UID, customProvider)
	s.Claims = payload.Claims
	return s, nil
}

// must is for encoding values that came from JSON, which cannot fail.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
