# $one, $ten: clients, then the rows a second of btree, hash and fasthash.
set multiplot layout 1, 2 title 'Concurrent inserts of random int8 keys, '.server
set logscale x 2
set xlabel 'clients'
set ylabel 'thousand rows a second'
set key bottom left

set title '1 row an INSERT'
plot for [i = 1:3] $one using 1:(column(i + 1) / 1e3) with linespoints linetype i \
	title word(names, i)

set title '10 rows an INSERT'
plot for [i = 1:3] $ten using 1:(column(i + 1) / 1e3) with linespoints linetype i \
	title word(names, i)
unset multiplot
