rule pretrain_smvit_extractor:
    """Algorithm 1: on CASIA-C, or else on one split's training frames of the reference view."""
    input:
        store=smvit.pretraining_store,
    output:
        extractor=RUN / "checkpoints/smvit{repeat}/extractor-{origin}.safetensors",
    log:
        RUN / "logs/smvit{repeat}/extractor-{origin}.log",
    benchmark:
        RUN / "benchmarks/smvit{repeat}/extractor-{origin}.tsv"
    threads: device_threads
    resources:
        gpu=1,
        mem_mb=8000,
        runtime=60,
    params:
        call=smvit.pretrain_call,
    run:
        execute(params, input, output, log, threads)


rule compute_view_factors:
    """Algorithm 1: the offset from each view's mean feature to the reference view's."""
    input:
        store=smvit.store,
        extractor=smvit.extractor,
    output:
        factors=RUN / "checkpoints/smvit{repeat}/{split}/factors.safetensors",
    log:
        RUN / "logs/smvit{repeat}/{split}/factors.log",
    benchmark:
        RUN / "benchmarks/smvit{repeat}/{split}/factors.tsv"
    threads: device_threads
    resources:
        gpu=1,
        mem_mb=8000,
        runtime=60,
    params:
        call=smvit.factors_call,
    run:
        execute(params, input, output, log, threads)


rule train_smvit_view:
    """Algorithm 2: one view's classifier, afresh for Base and from its neighbour's for T."""
    input:
        store=smvit.store,
        extractor=smvit.extractor,
        factors=smvit.factors,
        previous=smvit.neighbour,
    output:
        checkpoint=RUN / "checkpoints/smvit{repeat}/{split}/{variant}/{view}.safetensors",
        outcome=RUN / "checkpoints/smvit{repeat}/{split}/{variant}/{view}.json",
    log:
        RUN / "logs/smvit{repeat}/{split}/{variant}-{view}.log",
    benchmark:
        RUN / "benchmarks/smvit{repeat}/{split}/{variant}-{view}.tsv"
    threads: device_threads
    resources:
        gpu=1,
        mem_mb=8000,
        runtime=120,
    params:
        call=smvit.view_call,
    run:
        execute(params, input, output, log, threads)


rule score_smvit:
    """Score one variant under one split."""
    input:
        store=smvit.store,
        checkpoints=smvit.checkpoints,
        outcomes=smvit.outcomes,
    output:
        **score_files(RUN / "scores/{variant}/{split}{repeat}"),
    log:
        RUN / "logs/score/{variant}-{split}{repeat}.log",
    benchmark:
        RUN / "benchmarks/score/{variant}-{split}{repeat}.tsv"
    threads: device_threads
    resources:
        mem_mb=8000,
        runtime=15,
    params:
        call=smvit.score_call,
    run:
        execute(params, input, output, log, threads)


rule score_frame_pixels:
    """The pixel control on the same frames."""
    input:
        store=smvit.store,
    output:
        **score_files(RUN / "scores/pixels/{split}"),
    log:
        RUN / "logs/score/pixels-{split}.log",
    benchmark:
        RUN / "benchmarks/score/pixels-{split}.tsv"
    threads: device_threads
    resources:
        mem_mb=8000,
        runtime=60,
    params:
        call=smvit.pixels_call,
    run:
        execute(params, input, output, log, threads)


rule package_smvit:
    """Join the extractor, the factors and T's classifiers in one model file."""
    input:
        extractor=smvit.extractor,
        factors=smvit.factors,
        classifiers=smvit.checkpoints,
    output:
        model_file=RUN / "models/smvit{repeat}.safetensors",
    log:
        RUN / "logs/package/smvit{repeat}.log",
    benchmark:
        RUN / "benchmarks/package/smvit{repeat}.tsv"
    threads: device_threads
    resources:
        mem_mb=4000,
        runtime=10,
    params:
        call=call("smvit:package_model"),
    run:
        execute(params, input, output, log, threads)
