# SPDX-License-Identifier: GPL-2.0
"""sgipool-top. Each file uses only those below it.

    cli         the options, and what to print
    screen      the live screen and its keys
    export      a sample as JSON, or as Prometheus metrics
    summary     the totals, and what an empty view says
    grid        a view's titles and rows, fitted to a width
    style       styled text, and how numbers are written
    figures     rows and totals, from two samples
    views       each view's columns
    source      finding the copies of sgipool, and sampling them
    tables      parsing a table of debugfs
"""
