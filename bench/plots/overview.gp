# $data: a label, a speed over btree's, and the number of the way that gives it.
array ways[2] = ['btree, accelerated', 'fasthash']
array colors[2] = ['#cc79a7', '#0072b2']

set title 'Speed relative to btree, '.server.' (longer is better)'
# Beside the two shortest bars.
set key at graph 1, 0.56 samplen 2
set style fill solid noborder
set grid xtics noytics
set ytics scale 0
set format x '%gx'
set xrange [0:*]
set yrange [|$data| - 0.4:-0.6]
set offsets 0, graph 0.06, 0, 0
set arrow from 1, graph 0 to 1, graph 1 nohead front linetype 1 dashtype 2 linewidth 1

plot for [i = 1:2] $data using ($2 / 2):0:($3 == i ? $2 / 2 : NaN):(0.35) \
		with boxxyerror linecolor rgb colors[i] title ways[i], \
	$data using 2:0:(sprintf('%.1fx', $2)):ytic(1) with labels left offset 0.5, 0 notitle
