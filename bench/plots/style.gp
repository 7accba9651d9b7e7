# What all plots share.  An index has the same color in each.
set terminal pngcairo size 960,420 font 'sans,11' noenhanced
set border 3 linecolor '#666666'
set tics nomirror
set grid ytics linecolor '#dddddd' linetype 1
set yrange [0:*]

names = 'btree hash fasthash'
set linetype 1 linecolor '#555555' linewidth 2 pointtype 5
set linetype 2 linecolor '#e69f00' linewidth 2 pointtype 9
set linetype 3 linecolor '#0072b2' linewidth 2 pointtype 7
set grid linewidth 1 linecolor '#dddddd'
