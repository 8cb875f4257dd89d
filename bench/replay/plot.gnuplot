# SPDX-License-Identifier: GPL-2.0-or-later
# report.py defines loads, rows, and $runs: row, variant, load, and a column for each panel.

set terminal svg size 900, 110 + 34 * rows font "sans-serif,13" background "white" noenhanced
set multiplot layout 1, 3 margins screen 0.15, 0.98, 50.0 / (110 + 34 * rows), \
    1 - 60.0 / (110 + 34 * rows) spacing screen 0.035
set linetype 1 linecolor "#0072b2" pointtype 6 pointsize 0.7
set linetype 2 linecolor "#d55e00" pointtype 7 pointsize 0.7
set border 1
set grid xtics ytics linecolor "#dddddd" dashtype solid
set tics nomirror scale 0
set yrange [rows - 0.5 : -0.5]
set offsets graph 0.04, graph 0.04
set xrange [*<0 : 0<*] noextend
set key at screen 0.56, screen 0.01 center bottom horizontal maxrows 1 reverse Left samplen 1

titles = '"jobs split, %" "95th percentile wait, minutes" "utilisation beside stock, points"'
do for [panel = 1:3] {
    set title word(titles, panel)
    plot for [n = 1:words(loads)] $runs \
        using (column(3 + panel)) : ($3 == word(loads, n) ? $1 + 0.3 * (n - 1.5) : NaN) \
        linetype n title (panel == 1 ? word(loads, n) . "% load, a dot for each day" : ""), \
        $runs using (0) : 1 : ytic(panel == 1 ? strcol(2) : "") with dots linecolor "white" notitle
}
unset multiplot
