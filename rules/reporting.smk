rule join_scores:
    """Join the scores of this command's targets."""
    input:
        scores=plainly(plan.scores),
    output:
        joined=RUN / "scores.csv",
    log:
        RUN / "logs/join_scores.log",
    benchmark:
        RUN / "benchmarks/join_scores.tsv"
    localrule: True
    threads: device_threads
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        call=call("report:join_scores"),
    run:
        execute(params, input, output, log, threads)


rule make_table:
    """One table, as CSV, Markdown, LaTeX and HTML."""
    input:
        scores=plainly(plan.exhibit_scores),
    output:
        csv=RUN / "tables/{table}.csv",
        markdown=RUN / "tables/{table}.md",
        latex=RUN / "tables/{table}.tex",
        html=report(RUN / "tables/{table}.html", category="Tables"),
    log:
        RUN / "logs/tables/{table}.log",
    benchmark:
        RUN / "benchmarks/tables/{table}.tsv"
    localrule: True
    threads: device_threads
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        call=plan.exhibit_call,
    run:
        execute(params, input, output, log, threads)


rule draw_figure:
    """One figure, as PNG and PDF."""
    input:
        scores=plainly(plan.exhibit_scores),
        stores=plan.exhibit_stores,
    output:
        png=report(RUN / "figures/{figure}.png", category="Figures"),
        pdf=RUN / "figures/{figure}.pdf",
    log:
        RUN / "logs/figures/{figure}.log",
    benchmark:
        RUN / "benchmarks/figures/{figure}.tsv"
    localrule: True
    threads: device_threads
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        call=plan.exhibit_call,
    run:
        execute(params, input, output, log, threads)


rule write_report:
    """One page with every table and figure, and where they came from."""
    input:
        exhibits=plainly(plan.exhibit_files),
        scores=plainly(plan.scores),
    output:
        page=RUN / "report.html",
    log:
        RUN / "logs/report.log",
    benchmark:
        RUN / "benchmarks/report.tsv"
    localrule: True
    threads: device_threads
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        call=plan.report_call,
    run:
        execute(params, input, output, log, threads)
