rule pretrain_smvit_extractor:
    """Algorithm 1: on CASIA-C, or else on one split's training frames of the reference view."""
    input:
        store=lambda w: store_of(smvit.source_of(w.origin)),
    output:
        extractor=RUN / "checkpoints/smvit{repeat}/extractor-{origin}.safetensors",
    log:
        RUN / "logs/smvit{repeat}/extractor-{origin}.log",
    threads: lambda w: machine().device_share
    resources:
        **needs(minutes=60, gpu=1),
    params:
        call=lambda w: Call(
            "smvit:pretrain",
            section="smvit",
            view="90" if w.origin == "casia_c" else smvit.reference,
            sampling=smvit.sampling(w.origin),
            settings=smvit.pretraining,
            **plan.training(w.repeat),
        ),
        cost=lambda w: estimates.smvit_training(
            plan, smvit.source_of(w.origin), smvit.pretraining["epochs"]
        ),
    run:
        execute(output, threads, resources)


rule average_view:
    """Algorithm 1: a view's mean feature. Its offset from the reference's is the view factor."""
    input:
        store=lambda w: store_of(smvit.source),
        extractor=extractor_of,
    output:
        mean=RUN / "checkpoints/smvit{repeat}/{split}/means/{view}.safetensors",
    log:
        RUN / "logs/smvit{repeat}/{split}/mean-{view}.log",
    threads: lambda w: machine().device_share
    resources:
        **needs(minutes=60, gpu=1),
    params:
        call=lambda w: Call(
            "smvit:mean_feature", view=view_label(w.view), sampling=smvit.sampling(w.split)
        ),
        cost=lambda w: estimates.smvit_training(plan, smvit.source, 0.2)._replace(size=5e4),
    run:
        execute(output, threads, resources)


rule train_smvit_view:
    """Algorithm 2: one view's classifier, afresh for Base and from its neighbour's for T."""
    input:
        store=lambda w: store_of(smvit.source),
        extractor=extractor_of,
        reference_mean=lambda w: mean_of(w, smvit.reference),
        mean=lambda w: mean_of(w, w.view),
        previous=neighbour_of,
    output:
        checkpoint=RUN / "checkpoints/smvit{repeat}/{split}/{variant}/{view}.safetensors",
        outcome=RUN / "checkpoints/smvit{repeat}/{split}/{variant}/{view}.json",
    log:
        RUN / "logs/smvit{repeat}/{split}/{variant}-{view}.log",
    threads: lambda w: machine().device_share
    resources:
        **needs(minutes=120, gpu=1),
    params:
        call=lambda w: Call(
            "smvit:train_view",
            section="smvit",
            view=view_label(w.view),
            convert=w.variant != "smvit_t_no_factor",
            sampling=smvit.sampling(w.split),
            settings=smvit.training,
            **plan.training(w.repeat),
        ),
        cost=lambda w: estimates.smvit_training(plan, smvit.source, smvit.settings.epochs),
    run:
        execute(output, threads, resources)


rule score_smvit:
    """Score one variant under one split."""
    input:
        store=lambda w: store_of(smvit.source),
        checkpoints=lambda w: [classifier_of(w, w.variant, v) for v in smvit.views],
        outcomes=lambda w: [classifier_of(w, w.variant, v, "outcome") for v in smvit.views],
    output:
        **score_files("{variant}", "{split}", "{repeat}"),
    log:
        RUN / "logs/score/{variant}-{split}{repeat}.log",
    resources:
        **needs(minutes=15),
    params:
        call=lambda w: Call(
            "smvit_score:score_variant",
            model=w.variant,
            sampling=smvit.sampling(w.split),
            changes=smvit.changes,
        ),
    run:
        execute(output, threads, resources)


rule score_frame_pixels:
    """The pixel control on the same frames."""
    input:
        store=lambda w: store_of(smvit.source),
    output:
        **score_files("pixels", "{split}", ""),
    log:
        RUN / "logs/score/pixels-{split}.log",
    threads: lambda w: machine().cpu_share
    resources:
        **needs(minutes=60),
    params:
        call=lambda w: Call(
            "smvit_score:score_pixels", views=smvit.views, sampling=smvit.sampling(w.split)
        ),
        cost=lambda w: estimates.smvit_training(plan, smvit.source, len(smvit.views) / 2),
    run:
        execute(output, threads, resources)


rule package_smvit:
    """Join the extractor, the factors and the first split's classifiers: T's, or else Base's."""
    input:
        extractor=extractor_of,
        reference_mean=lambda w: mean_of(w, smvit.reference),
        means=lambda w: [mean_of(w, view) for view in smvit.views],
        classifiers=lambda w: [classifier_of(w, smvit.packaged, view) for view in smvit.views],
    output:
        model_file=RUN / "models/smvit{repeat}.safetensors",
    log:
        RUN / "logs/package/smvit{repeat}.log",
    resources:
        **needs(minutes=10, mem_mb=4000),
    params:
        call=lambda w: Call("smvit:package_model", changes=smvit.changes),
    run:
        execute(output, threads, resources)
