# Sourced by a script of test_* functions, whose arguments are ANALYZE TECATOR.csv [DATA_DIRECTORY].
# Each function runs in a directory of its own, and fails at its first failing command.
analyze=$(realpath "$1") tecator=$(realpath "$2") real_data=${3:-}
samples=$(realpath "$(dirname "$0")/data")

run_tests() {
  local name directory status=0
  for name in $(compgen -A function test_); do
    directory=$(mktemp -d)
    (
      set -Eeuo pipefail
      trap 'echo "line $LINENO: $BASH_COMMAND" >&2' ERR
      cd "$directory"
      "$name"
    ) >"$directory/.log" 2>&1
    case $? in
      0) echo "passed: $name" ;;
      77) echo "skipped, without the real data sets: $name" ;;
      *) echo "FAILED: $name" && tail -n 20 "$directory/.log" && status=1 ;;
    esac
    rm -rf "$directory"
  done
  return $status
}

require_real_data() { [ -d "$real_data/wide" ] || exit 77; }

# expect_failure TEXT ARGUMENT...: analyze exits with status 1, and has TEXT in its message.
expect_failure() {
  local status=0
  "$analyze" "${@:2}" >stdout 2>stderr || status=$?
  cat stderr
  [ $status = 1 ] && grep -qF -- "$1" stderr
}

# expect_no_match PATTERN FILE...
expect_no_match() {
  local status=0
  grep -E -- "$@" || status=$?
  [ $status = 1 ] # 2 means that a file is missing.
}

# expect_between VALUE MIN MAX
expect_between() {
  echo "expected $2 <= $1 <= $3"
  awk -v value="$1" -v min="$2" -v max="$3" 'BEGIN { exit !(value ~ /[0-9]/ && value >= min && value <= max) }'
}

# expect_close ACTUAL EXPECTED: equal to the four digits that the summary prints.
expect_close() { expect_between "$(awk -v a="$1" -v b="$2" 'BEGIN { print a / b }')" 0.999 1.001; }

# get_columns FILE NAME...: the named columns of a CSV file without quotes, separated by spaces.
get_columns() {
  awk -F, -v list="${*:2}" '
    NR == 1 { count = split(list, names, " "); for (j = 1; j <= NF; j++) columns[$j] = j
              for (k = 1; k <= count; k++) if (!(names[k] in columns)) exit 1; next }
    { for (k = 1; k <= count; k++) printf "%s%s", $columns[names[k]], k < count ? " " : "\n" }' "$1"
}

# get_metric FILE ROW INDEX: one of the five metrics of the row "model" or "baseline", from 1.
get_metric() { awk -v row="$2" -v k="$3" '$1 == row { print $(NF - 5 + k); exit }' "$1"; }

# generate PROGRAM: runs an awk PROGRAM that has uniform(), normal() and normals(count), which give
# the same numbers with every awk.
generate() {
  awk -v OFS=, '
    function uniform() { state = state * 48271 % 2147483647; return state / 2147483647 }
    function normal() { return sqrt(-2 * log(uniform())) * cos(6.283185307 * uniform()) }
    function normals(count,  text, j) { for (j = 1; j <= count; j++) text = text "," (x[j] = normal()); return substr(text, 2) }
    function names(count,  text, j) { for (j = 1; j <= count; j++) text = text ",x" j; return substr(text, 2) }
    BEGIN { state = 20240607; '"$1"' }'
}

# summarise FILE ARGUMENT...: the results of a fit, without the notes that name rows and columns.
summarise() { "$analyze" "$@" | sed -n '/training rows, /,/^The losses/p'; }
