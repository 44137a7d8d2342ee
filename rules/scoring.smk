rule embed_store:
    """Embed a data set at the model's own size."""
    input:
        store=scoring.store,
        checkpoint=scoring.checkpoint,
    output:
        embeddings=RUN / "embeddings/{model}{repeat}/{dataset}.h5",
    log:
        RUN / "logs/embed/{model}{repeat}-{dataset}.log",
    benchmark:
        RUN / "benchmarks/embed/{model}{repeat}-{dataset}.tsv"
    wildcard_constraints:
        model="stage1|stage1_all|parts_gei|parts_clips|encoder",
    threads: device_threads
    resources:
        gpu=1,
        mem_mb=16000,
        runtime=120,
    params:
        call=scoring.embed_call,
    run:
        execute(params, input, output, log, threads)


rule score_model:
    """Score one embedding model on one data set."""
    input:
        store=scoring.store,
        embeddings=scoring.embeddings,
        re_embedder=scoring.re_embedder,
    output:
        **score_files(RUN / "scores/{model}/{dataset}{repeat}"),
    log:
        RUN / "logs/score/{model}-{dataset}{repeat}.log",
    benchmark:
        RUN / "benchmarks/score/{model}-{dataset}{repeat}.tsv"
    wildcard_constraints:
        model="stage1|stage1_mean|stage2|stage1_all|parts_gei|parts_clips|encoder",
    threads: device_threads
    resources:
        gpu=1,
        mem_mb=16000,
        runtime=120,
    params:
        call=scoring.score_call,
    run:
        execute(params, input, output, log, threads)


rule score_pixels:
    """The control: nearest neighbour on raw pixels."""
    input:
        store=lambda wildcards: plan.run.store(plan.run.datasets[wildcards.dataset]),
    output:
        **score_files(RUN / "scores/pixels/{dataset}"),
    log:
        RUN / "logs/score/pixels-{dataset}.log",
    benchmark:
        RUN / "benchmarks/score/pixels-{dataset}.tsv"
    threads: device_threads
    resources:
        mem_mb=16000,
        runtime=120,
    params:
        call=scoring.pixels_call,
    run:
        execute(params, input, output, log, threads)


rule package_model:
    """Write the model file, with a threshold for strangers, and check that threshold."""
    input:
        store=scoring.store,
        checkpoint=scoring.checkpoint,
        embeddings=scoring.embeddings,
        re_embedder=scoring.re_embedder,
    output:
        **score_files(RUN / "scores/{model}/open_set{repeat}"),
        model_file=RUN / "models/{model}{repeat}.safetensors",
    log:
        RUN / "logs/package/{model}{repeat}.log",
    benchmark:
        RUN / "benchmarks/package/{model}{repeat}.tsv"
    wildcard_constraints:
        model="two_stage|parts_gei|parts_clips|encoder",
    threads: device_threads
    resources:
        mem_mb=16000,
        runtime=60,
    params:
        call=scoring.package_call,
    run:
        execute(params, input, output, log, threads)
