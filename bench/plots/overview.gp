# $speeds: a label, then the speed of hash, fasthash and fastbtree over btree's.
set title 'Speed relative to btree, '.server.' (higher is better)'
set key top right horizontal
set style fill solid noborder
set boxwidth 0.34
set xtics scale 0
set bmargin 3.5
set format y '%gx'
set offsets 0.3, 0.3, graph 0.08, 0

array shift[3] = [-0.18, 0.18, 0]
plot for [i = 1:3] $speeds using ($0 + shift[i]):i + 1 with boxes linetype i + 1 \
		title word(names, i + 1), \
	for [i = 1:3] $speeds using ($0 + shift[i]):i + 1:(sprintf('%.1fx', column(i + 1))) \
		with labels offset 0, 0.6 notitle, \
	$speeds using 0:(1):xtic(1) with dots linetype 1 notitle, \
	1 linetype 1 dashtype 2 linewidth 1 title 'btree'
