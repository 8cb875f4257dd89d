# SPDX-License-Identifier: GPL-2.0-or-later
# report.py defines loads, names, and $runs: row, load, and a column for each panel.

rows = words(names)
set terminal svg size 900, 110 + 34 * rows font "sans-serif,13" background "white" noenhanced
set multiplot layout 1, 3 margins screen 0.15, 0.98, 60.0 / (110 + 34 * rows), \
    1 - 50.0 / (110 + 34 * rows) spacing screen 0.035
set linetype 1 linecolor "#0072b2" pointtype 6 pointsize 0.7
set linetype 2 linecolor "#d55e00" pointtype 7 pointsize 0.7
set linetype 3 linecolor "#000000" pointtype 2 pointsize 0.7
set border 1
set grid xtics ytics linecolor "#dddddd" dashtype solid
set tics nomirror scale 0
set yrange [rows - 0.5 : -0.5]
set offsets graph 0.04, graph 0.04
set xrange [*<0 : 0<*] noextend
unset key
set for [n = 1:words(loads)] label n sprintf("a day at %s%% load", word(loads, n)) \
    at screen 0.2 + 0.18 * n, character 0.8 point linetype n offset 0.5, 0

titles = '"jobs split, %" "95th percentile wait, minutes" "utilisation beside no plugin, points"'
do for [panel = 1:3] {
    set title word(titles, panel)
    if (panel == 3) { set xrange [*<-2 : 1<*]; set xtics 1 }
    set ytics ()
    set for [row = 1:rows] ytics add ((panel == 1 ? word(names, row) : "") row - 1)
    plot for [n = 1:words(loads)] $runs \
        using (column(2 + panel)) : ($2 == word(loads, n) ? $1 + 0.25 * (n - (words(loads) + 1) / 2.0) : NaN) \
        linetype n
    unset label
}
unset multiplot
