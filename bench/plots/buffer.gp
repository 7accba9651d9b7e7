# $data: percent of the table inserted between checkpoints, then the index WAL a row
# of btree, hash, fasthash and fasthash with a write buffer.
set title 'Index WAL of one-row inserts of random UUIDs, '.server.' (lower is better)'
set xlabel 'rows inserted between checkpoints, as a share of the table'
set ylabel 'bytes a row'
set logscale xy
set format x '%g%%'
set yrange [50:10000]
set key bottom left
plot for [i = 1:3] $data using 1:i + 1 with linespoints linetype i title word(names, i), \
	$data using 1:5 with linespoints linetype 3 dashtype 2 pointtype 6 \
	title 'fasthash with a write buffer'
