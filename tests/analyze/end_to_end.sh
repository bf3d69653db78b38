#!/usr/bin/env bash
# Uses analyze as a person would: end_to_end.sh ANALYZE TECATOR.csv [DATA_DIRECTORY]
set -euo pipefail
analyze=$1 meats=$2 data=${3:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Passes if the held-out loss of the row that starts with $1 lies between $2 and $3.
loss_between() {
  awk -v row="$1" -v low="$2" -v high="$3" \
    'index($0, row) == 1 { ok = $NF >= low && $NF <= high; print } END { exit !ok }' report
}
# Passes if analyze fails, with $1 in its message.
refuses() {
  if "$analyze" "${@:2}" >/dev/null 2>error; then return 1; fi
  grep -F -- "$1" error
}

# That of a fit's --output says which rows were held out, which a saved model does not know.
drop_last_column() { sed 's/,[^,]*$//' "$1"; }

# The factors alone give 7.4 in an independent prototype, and direct effects must do better. Least
# squares on NumPy's standardised components gives 120.5 and 9.404 on the rows that fitted.csv marks
# as held out, which keep Tecator's 22 repeats with their originals. Each is allowed 5%.
"$analyze" "$meats" --outcome FAT --factors 12 --ignore water,protein --save fat.json --output fitted.csv >report
loss_between 'E[y|x]' 0 7
loss_between ridge 0 7
for row in 'E[z|x]' WLSE; do loss_between "$row" 0 7.77; done
grep -E '^E\[z\|x\] +12 +no ' report
loss_between '1 PC' 114.4 126.5
loss_between '5 PCs' 8.93 9.87

# Forty samples, each in three rows that stand apart, and a wild outcome in row 3. Repeated spectra
# are dropped first, since they would join samples.
awk '!seen[$0]++' "$meats" |
  awk -F, -v OFS=, 'NR <= 121 { print NR == 1 ? "sample" : "s" (NR - 2) % 40, $1, $40, $90, NR == 3 ? 99999 : $102 }' >samples.csv
"$analyze" samples.csv --outcome fat --group sample >report
grep '90 training rows, 30 held out (every fourth, by group)' report
grep 'wild outcome: row 3$' report

# The saved model scores the same rows the same way, with their columns in another order and style.
awk -F, '{ for (i = NF; i > 0; i--) printf "%s%s", toupper($i), (i > 1 ? ";" : "\r\n") }' "$meats" | tr . , >new.csv
"$analyze" new.csv --model fat.json | cmp - <(drop_last_column fitted.csv)
# Student's 95% point is a little under the normal's 1.6449 of its own standard deviations.
"$analyze" new.csv --model fat.json --loss check --tau 0.95 |
  awk -F, 'NR > 1 { z = ($4 - $2) / $3; if (z < 1.64 || z > 1.645) exit 1 }'

# A code in a new row, and in a training row.
awk -F, -v OFS=, 'NR == 10 { $40 = -9999 } 1' "$meats" >coded.csv
"$analyze" coded.csv --model fat.json 2>error | grep -E '^10,.*,x_040' >/dev/null
grep -F 'wild cells in new rows, worst first: row 10 "x_040" (-9999)' error
"$analyze" coded.csv --outcome fat --factors 5 >report
grep -F 'wild cells in training rows, worst first: row 10 "x_040"' report

cut -d, -f2- "$meats" >short.csv
head -c 2000 fat.json >cut.json
refuses '"x_001"' short.csv --model fat.json
refuses truncated "$meats" --model cut.json
refuses 'named twice' new.csv --model fat.json --output ./new.csv
refuses 'row 2, column "fat"' "$meats" --outcome fat --family poisson
refuses 'cannot write' "$meats" --outcome fat --factors 2 --save nowhere/fat.json

# A write that fails midway leaves the earlier file whole, and nothing beside it.
cp fat.json before.json
(trap '' XFSZ && ulimit -f 2 && refuses 'cannot write' "$meats" --outcome fat --factors 2 --save fat.json)
cmp fat.json before.json
[ -z "$(find . -name '*.partial*')" ]

awk -F, -v OFS=, 'NR > 1 { $102 = $102 > 20 } 1' "$meats" >classes.csv
"$analyze" classes.csv --outcome fat --family bernoulli --factors 6 --ignore water,protein >report
grep operation report
loss_between 'E[z|x]' 0 0.1

# Newest first, the same rows are held out; a column that the model ignores need not be there.
awk -F, -v OFS=, '{ print NR == 1 ? "year,flat" : 1800 + NR "-01-01,1", $1, $30, $60, $90, $102 }' "$meats" >dated.csv
(head -1 dated.csv && tail -n +2 dated.csv | tac) >backwards.csv
"$analyze" dated.csv --outcome fat --factors 1 --save dated.json --output fitted.csv | grep -v 'worst first' >report
"$analyze" backwards.csv --outcome fat --factors 1 | grep -v 'worst first' | cmp - report
cut -d, -f3- dated.csv >slim.csv
"$analyze" slim.csv --model dated.json | cmp - <(cut -d, -f1-10,12 fitted.csv) # Without the dates.

# A hundred rows, three days apart within 2014, with dates in the format $1.
dated() {
  echo when,a,b,c,fat
  seq 0 3 297 | sed 's/.*/2014-01-01 + & days/' | LC_ALL=C date -u -f - "+$1" |
    paste -d, - <(awk -F, -v OFS=, 'NR > 1 && NR <= 101 { print $1, $40, $90, $102 }' "$meats")
}
newest_first() { IFS= read -r header && echo "$header" && tac; }
# Without the lines that number rows, so that files in other orders can be compared.
fit() { "$analyze" "$1" --outcome fat --factors 1 "${@:2}" | sed '/worst first/d'; }
dated %F >clean.csv
fit clean.csv >clean

# A stray quote.
sed '20s/^[^,]*/"Big" farm/; 60s/^[^,]*/"Hill, farm"/' clean.csv >quote.csv
refuses 'row 20, column 1' quote.csv --outcome fat

# Order in time.
for format in %m/%d/%y %d-%b-%y %m/%d/%Y %Y%m%d; do
  dated $format | newest_first >order.csv
  fit order.csv | cmp - clean
done
(head -1 clean.csv && tail -n +2 clean.csv | sort -t, -k3) >order.csv
fit order.csv | cmp - clean

# Days and months that could be swapped.
dated %d/%m/%Y | grep -E '^(when|0|1[012])' >order.csv
refuses 'is ambiguous' order.csv --outcome fat
grep -E '^when|-(0.|1[012]),' clean.csv >early.csv
fit order.csv --date-format %d/%m/%Y | cmp - <(fit early.csv)

# A single date.
sed '3,$s/^[^,]*//' clean.csv >single.csv
fit single.csv | tail | cmp - <(tail clean)

# Labels.
awk -F, -v OFS=, 'NR > 1 { $5 = $5 > 20 ? "yes" : "no" } 1' clean.csv >words.csv
sed 's/yes$/1/; s/no$/0/' words.csv >digits.csv
fit words.csv --save words.json >report
grep 'positive class is "yes"' report
fit digits.csv --family bernoulli | tr -s ' ' |
  cmp - <(grep -vE 'positive class|2 words' report | tr -s ' ' | sed -E 's/^no /0 /; s/^yes /1 /; s/ no yes$/ 0 1/')
"$analyze" words.csv --model words.json 2>&1 >/dev/null | grep 'positive class is "yes"'

fit digits.csv | grep 'only 0 and 1, so the family is bernoulli'

# Several outcomes of two families, and a covariate in words. A class is named like a formula.
awk -F, -v OFS=, '{ print $0, NR == 1 ? "grade,site" : ($102 > 25 ? "=rich" : $102 > 10 ? "mid" : "lean") ",s" NR % 3 }' "$meats" >many.csv
"$analyze" many.csv --outcome water,fat --outcome protein,grade --save many.json --output fitted.csv >report
[ "$(grep -c '^outcome: ' report)" = 4 ]
[ "$(grep -cE '^the same of 3 outcomes +3 +yes' report)" = 3 ]
grep 'columns made indicators: site (3 levels' report
loss_between 'E[eta|x]' 0 0.2 # Guessing the commonest class gives 0.6.
head -1 fitted.csv | grep 'fat_prediction.*grade_p_lean'
grep -m1 ",'=rich," fitted.csv >/dev/null
"$analyze" many.csv --model many.json | cmp - <(drop_last_column fitted.csv)
refuses 'no order' many.csv --outcome grade --loss squared

# y = 3 t + o + noise on the rows that have weight, and nonsense on the others.
awk -F, -v OFS=, 'NR == 1 { print $1, $40, $90, "t,o,w,y"; next }
  { t = NR % 2; o = NR % 7; w = NR % 5 > 0; print $1, $40, $90, t, o, w, w ? 3 * t + o + sin(NR) / 10 : 40 * t - o }' "$meats" >roles.csv
"$analyze" roles.csv --outcome y --regressors t --offset o --weights w >report
grep -E '^regressor t: (2\.9[5-9]|3\.0[0-4]|3,)' report
loss_between 'E[y|x]' 0 0.01
refuses 'both --regressors and --offset' roles.csv --outcome y --regressors t --offset t
refuses 'the weight is negative' roles.csv --outcome t --weights y

# Grouped thousands.
sed -E '2,$s/,([0-9])\./,400\1./' clean.csv >large.csv
sed -E 's/,4(00[0-9.]*)/,"4,\1"/' large.csv >grouped.csv
fit grouped.csv | cmp - <(fit large.csv)

# Cross-validation, and a report in which names stay text.
sed '1s/x_001/"<b>`touch run`""; system(""touch run"")@0@"/' "$meats" >hostile.csv
"$analyze" hostile.csv --outcome fat --ignore water,protein --folds 5 --save all.json --report page.html >report
grep '215 training rows, each held out once (5 folds)' report
grep -E 'hold (18|19|20). of 215' report
loss_between 'E[y|x]' 4 7 # The best of tuned ridge, lasso and PLS has 6.13.
# The model is that of all 215 rows, of which 193 are distinct. A fold trains on about 172.
grep -qE '"training_rows":(193|192\.9999)' all.json
[ "$(grep -c '<svg' page.html)" = 7 ] && [ ! -e run ] || exit 1
grep -qF '&#60;b&#62;`touch run`&#34;' page.html
if grep -E '<script|<link|src=|>@[0-9]+x*@<' page.html; then exit 1; fi
"$analyze" many.csv --outcome grade --folds 3 --report page.html | grep 'likeliest class is right in .* of 215'
refuses 'from 2 up' clean.csv --outcome fat --folds 1
"$analyze" --version | grep '^lfm-analyze [0-9]'

# Untransformed series.
awk -F, -v OFS=, 'NR > 1 { $2 = a += $2; $3 = b += $3 } 1' clean.csv >levels.csv
fit levels.csv | grep '2 of 3 covariates trend: a, b$'
"$analyze" levels.csv --outcome a --factors 1 | grep 'the outcome trends'
(head -1 "$meats" && tail -n +2 "$meats" | sort -t, -k50,50g) >sorted.csv
fit sorted.csv >report
if grep trend clean report; then exit 1; fi

# A full standard output.
fit clean.csv --save clean.json >/dev/null
for arguments in 'clean.csv --outcome fat --factors 1' 'clean.csv --model clean.json' --help; do
  if "$analyze" $arguments >/dev/full 2>error; then exit 1; fi
  grep 'cannot write the standard output' error
done

# The mode of a replaced file.
touch private.csv shared.json && chmod 600 private.csv && chmod 664 shared.json
fit clean.csv --output private.csv --save shared.json >/dev/null
[ "$(stat -c %a private.csv shared.json | xargs)" = '600 664' ]

# Escape codes in the names of a text column, a constant one and the outcome.
sed $'1s/.*/\e[1m&\e[2m,\e[3mflat/; 2,$s/$/,1/' clean.csv >escapes.csv
"$analyze" escapes.csv --outcome $'fat\e[2m' --factors 1 >report
refuses '\u{1b}[1mwhen' escapes.csv --outcome absent
[ "$(grep -cF '\u{1b}' report)" = 5 ]
if grep $'\e' report error; then exit 1; fi

# Options as typed.
sed '1s/.*/when,[Na],"b, dry",c,[Ca]/' clean.csv >names.csv
"$analyze" --factors 0 --outcome '[Ca]' --ignore 'b, dry' --ignore '[Na]' names.csv >report
grep -F '[Na] (--ignore), b, dry (--ignore)' report
grep -F 'outcome: [Ca]' report

# A count with a leading zero.
"$analyze" "$meats" --outcome fat --factors 010 | grep '^10 factors'
refuses 'whole number' clean.csv --outcome fat --factors 0x2

if [ ! -f "$data/gasoline.csv" ]; then
  echo "The real data sets are absent, so their checks are skipped."
  exit
fi
# scikit-learn's regressions on factor scores have the errors 0.04775 and 2.572 on these splits, and
# 5% more is allowed. The default predictor is another model, with direct effects. Its error on the
# 15 gasoline rows has a standard error of sqrt(2 / 15) = 37%, and is allowed one and a half of
# those. On all 60 rows it must be within 5% of the best tuned linear peer's 0.05232.
"$analyze" "$data/gasoline.csv" --outcome octane --factors 6 >report
loss_between 'E[z|x]' 0 0.05013
loss_between 'E[y|x]' 0 0.074
"$analyze" "$data/gasoline.csv" --outcome octane --folds 5 >report
loss_between 'E[y|x]' 0 0.05494
"$analyze" "$data/fred_md_odcby.csv" --outcome ip_growth_next --factors 8 --complete-rows >report
loss_between 'E[y|x]' 0 2.700
if grep trend report; then exit 1; fi
"$analyze" "$data/fred_md_raw.csv" --outcome UNRATE --factors 4 >report
grep 'row 2 ("Transform:"' report
grep '547 training rows, 182 held out' report
grep 'covariates trend: RPI' report
