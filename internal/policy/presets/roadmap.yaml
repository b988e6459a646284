# A study planner for qualification exams. Check a changed copy with: hadome check --config FILE
app: roadmap              # namespace in Firestore
name: Roadmap AI
time_zone: Asia/Tokyo     # days and months turn here
database: hadome          # a database of its own, so the app's rules cannot expose the counters
language: ja              # messages, report and advice: ja or en

limits:
  global_per_day: 150     # all users together

features:
  studyAdvice:
    per_day: 5            # for each user
    max_output_tokens: 800
    timeout: 30s
    input:                # what is over is cut, and named in the result's "truncated"
      message: {max_chars: 500, overflow: truncate}
      instruction: {max_chars: 3000, overflow: truncate}

models:
  providers:
    gemini: {model: gemini-3.5-flash-lite}

runtime: {max_instances: 1, concurrency: 1}
