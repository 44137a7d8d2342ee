rule train_stage1_step:
    """Train the CNN on one step of the curriculum, starting from the step before."""
    input:
        store=two_stage.store,
        previous=two_stage.previous,
    output:
        checkpoint=step_checkpoint(RUN / "checkpoints/{chain}{repeat}/{step}.safetensors"),
    log:
        RUN / "logs/{chain}{repeat}/{step}.log",
    benchmark:
        RUN / "benchmarks/{chain}{repeat}/{step}.tsv"
    wildcard_constraints:
        chain="stage1|stage1_all",
    threads: device_threads
    resources:
        gpu=1,
        mem_mb=8000,
        runtime=120,
    params:
        call=two_stage.step_call,
    run:
        execute(params, input, output, log, threads)


rule train_stage2_group:
    """Train the re-embedder on one group of views, starting from the group before."""
    input:
        store=two_stage.store,
        embeddings=two_stage.stage1_embeddings,
        previous=two_stage.previous,
    output:
        checkpoint=step_checkpoint(RUN / "checkpoints/{chain}{repeat}/{step}.safetensors"),
    log:
        RUN / "logs/{chain}{repeat}/{step}.log",
    benchmark:
        RUN / "benchmarks/{chain}{repeat}/{step}.tsv"
    wildcard_constraints:
        chain="stage2",
    threads: device_threads
    resources:
        gpu=1,
        mem_mb=8000,
        runtime=60,
    params:
        call=two_stage.step_call,
    run:
        execute(params, input, output, log, threads)


rule keep_last_step:
    """Keep the end of a chain, whether or not the steps are kept."""
    input:
        last=two_stage.last,
    output:
        checkpoint=RUN / "checkpoints/{chain}{repeat}.safetensors",
    log:
        RUN / "logs/{chain}{repeat}/last.log",
    benchmark:
        RUN / "benchmarks/{chain}{repeat}/last.tsv"
    wildcard_constraints:
        chain="stage1|stage1_all|stage2",
    localrule: True
    threads: device_threads
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        call=call("chains:keep_last"),
    run:
        execute(params, input, output, log, threads)
