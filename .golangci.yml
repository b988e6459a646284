version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        - require-error # require may not be called off the test's goroutine, and most of these tests are concurrent
    depguard:
      rules:
        provider-sdks:
          files: [$all, "!**/shared/llm/gemini/*.go", "!**/shared/llm/openai/*.go"]
          deny:
            - pkg: google.golang.org/genai
              desc: only llm/gemini talks to Gemini
            - pkg: github.com/openai/openai-go
              desc: only llm/openai talks to OpenAI
        features:
          list-mode: strict
          files: ["**/functions/*/*.go", "!**/functions/quotastatus/*.go", "!**/functions/dailyreport/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/hadome/hadome/shared/feature
          deny:
            - pkg: net
              desc: a feature reaches a model only through the guard
        handed-the-features:
          files: ["**/shared/**/*.go", "!$test"]
          deny:
            - pkg: github.com/hadome/hadome/functions
              desc: the list of features is handed in
        deployed:
          files: [$all, "!**/emulator/**/*.go", "!**/emulator/*.go", "!**/scripts/**/*.go", "!$test"]
          deny:
            - pkg: github.com/hadome/hadome/emulator
              desc: deployed code does not carry the local stack
            - pkg: github.com/hadome/hadome/scripts
              desc: deployed code does not carry the command
        pure-rules:
          list-mode: strict
          files: ["**/guard/quota/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/hadome/hadome/shared/money
            - github.com/hadome/hadome/shared/refusal

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
