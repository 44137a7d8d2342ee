rule simulate_dataset:
    """Write a small stand-in for a data set, in its official layout."""
    output:
        folder=directory(RUN / "simulated/{dataset}"),
    log:
        RUN / "logs/simulate/{dataset}.log",
    benchmark:
        RUN / "benchmarks/simulate/{dataset}.tsv"
    threads: device_threads
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        call=plan.run.simulation_call,
    run:
        execute(params, input, output, log, threads)


rule preprocess_source:
    """Align a source into a store, at its usual height or at that of a model."""
    input:
        also_simulated=plan.run.simulated_source,
    output:
        store=RUN / "data/{dataset}{resized}.h5",
        also_skipped=RUN / "data/{dataset}{resized}.skipped.csv",
    log:
        RUN / "logs/preprocess/{dataset}{resized}.log",
    benchmark:
        RUN / "benchmarks/preprocess/{dataset}{resized}.tsv"
    wildcard_constraints:
        resized=r"(-\d+)?",
    threads: device_threads
    resources:
        mem_mb=8000,
        runtime=720,
    params:
        call=plan.run.preprocess_call,
    run:
        execute(params, input, output, log, threads)
