# $growth, $updates: rows or rounds, then the bytes a row of btree, hash and fasthash.
set multiplot layout 1, 2 title 'Index size, '.server.' (lower is better)'
set ylabel 'bytes a row'
set key bottom right

set title 'As a table of random int8 keys grows'
set xlabel 'million rows'
plot for [i = 1:3] $growth using ($1 / 1e6):i + 1 with linespoints linetype i \
	title word(names, i)

set title 'UUID keys under updates, with no VACUUM'
set xlabel 'updates a row'
set key top left
plot for [i = 1:3] $updates using 1:i + 1 with linespoints linetype i title word(names, i)
unset multiplot
