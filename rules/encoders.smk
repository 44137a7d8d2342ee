rule check_encoder:
    """Try the user's encoder against the contract, before anything else runs."""
    output:
        report=RUN / "checkpoints/encoder.txt",
    log:
        RUN / "logs/check_encoder.log",
    benchmark:
        RUN / "benchmarks/check_encoder.tsv"
    priority: 100
    localrule: True
    threads: device_threads
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        call=encoders.check_call,
    run:
        execute(params, input, output, log, threads)


rule train_encoder:
    """Train a parts model, or the user's encoder, on all views at once."""
    input:
        store=encoders.store,
        previous=encoders.previous,
        also_checked=encoders.checks,
    output:
        checkpoint=RUN / "checkpoints/{encoder}{repeat}.safetensors",
    log:
        RUN / "logs/train/{encoder}{repeat}.log",
    benchmark:
        RUN / "benchmarks/train/{encoder}{repeat}.tsv"
    wildcard_constraints:
        encoder="parts_gei|parts_clips|encoder",
    threads: device_threads
    resources:
        gpu=1,
        mem_mb=16000,
        runtime=720,
    params:
        call=encoders.train_call,
    run:
        execute(params, input, output, log, threads)
