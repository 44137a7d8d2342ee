rule join_scores:
    """Join the scores of the models that this command makes, and of those that are finished."""
    input:
        scores=planned(scores_of),
    output:
        joined=RUN / "scores.csv",
    log:
        RUN / "logs/join_scores.log",
    localrule: True
    params:
        call=Call("report:join_scores"),
    run:
        execute(output, threads, resources)


rule make_table:
    """One table, as CSV, Markdown, LaTeX and HTML. The papers' are in workflow/scripts."""
    input:
        scores=planned(scores_of),
    output:
        csv=RUN / "tables/{table}.csv",
        markdown=RUN / "tables/{table}.md",
        latex=RUN / "tables/{table}.tex",
        html=report(RUN / "tables/{table}.html", category="Tables"),
    log:
        RUN / "logs/tables/{table}.log",
    localrule: True
    params:
        call=lambda w: Call("report:make_table", **item_of(w).arguments),
    run:
        execute(output, threads, resources)


rule join_tables:
    """Every table in one LaTeX document."""
    input:
        tables=planned(lambda w: item_paths(figures=False)),
    output:
        document=RUN / "tables/all.tex",
    log:
        RUN / "logs/tables/all.log",
    localrule: True
    params:
        call=Call("report:join_tables"),
    run:
        execute(output, threads, resources)


rule draw_figure:
    """One figure, as PNG and PDF. The papers' are in workflow/scripts."""
    input:
        scores=planned(scores_of),
        store=lambda w: [store_of(source) for source in [item_of(w).pictures_of] if source],
    output:
        png=report(RUN / "figures/{figure}.png", category="Figures"),
        pdf=RUN / "figures/{figure}.pdf",
    log:
        RUN / "logs/figures/{figure}.log",
    localrule: True
    params:
        call=lambda w: Call(
            "report:draw_figure", dpi=plan.config.figures.dpi, **item_of(w).arguments
        ),
    run:
        execute(output, threads, resources)


rule write_report:
    """One page with every table and figure, and where they came from."""
    input:
        items_shown=planned(lambda w: item_paths(figures=False) + item_paths(figures=True)),
        scores=planned(scores_of),
    output:
        page=RUN / "report.html",
    log:
        RUN / "logs/report.log",
    localrule: True
    params:
        call=lambda w: Call(
            "report:write_page",
            depends_on=wording_digest(),
            run=RUN.name,
            config=plan.config.model_dump(exclude={*DATASETS, *NOT_REPORTED}),
            left_out=command().selection.absent,
        ),
    run:
        execute(output, threads, resources)
