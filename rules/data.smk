rule simulate_dataset:
    """Write a small stand-in for a data set, in its official layout."""
    output:
        folder=directory(RUN / "simulated/{dataset}"),
    log:
        RUN / "logs/simulate/{dataset}.log",
    threads: lambda w: machine().most_cores
    resources:
        **needs(minutes=10, mem_mb=2000),
    params:
        call=lambda w: Call(
            "simulate:simulate",
            depends_on=DATASETS[w.dataset].imitation,
            dataset=w.dataset,
            subjects=DATASETS[w.dataset].demo_subjects,
        ),
        cached=False,
    run:
        execute(output, threads, resources)


rule preprocess_source:
    """Align a source into a store, at its usual height or at that of a model."""
    input:
        source=simulated_source,
    output:
        store=RUN / "data/{store}.h5",
        skipped=RUN / "data/{store}.skipped.csv",
    log:
        RUN / "logs/preprocess/{store}.log",
    wildcard_constraints:
        store="|".join(rf"{name}(-\d+){'' if name in OWN_STORES else '?'}" for name in plan.sources),
    threads: lambda w: machine().most_cores
    resources:
        **needs(minutes=720, mem_mb=lambda w: estimates.megabytes(source_of(w), 0)),
    params:
        call=lambda w: Call(
            "preprocess:preprocess", source=source_of(w).given, preparation=preparation_of(w)
        ),
        cost=lambda w: estimates.preprocessing(source_of(w)),
    run:
        execute(output, threads, resources)
