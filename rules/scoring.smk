rule embed_store:
    """Embed a data set at the model's own size. Stage 1 embeds everyone, for Stage 2."""
    input:
        store=model_store,
        checkpoint=lambda w: checkpoint_of(w.model, w.repeat),
    output:
        embeddings=RUN / "embeddings/{model}{repeat}/{dataset}.h5",
    log:
        RUN / "logs/embed/{model}{repeat}-{dataset}.log",
    wildcard_constraints:
        model="|".join(["stage1", "stage1_all", BEFORE, *VARIANTS]),
    threads: lambda w: machine().device_share
    resources:
        **needs(minutes=120, gpu=1),
    params:
        call=lambda w: Call(
            "embed:embed_store",
            uses=networks_of(w.model),
            encoder=plan.user_code(w.model),
            as_trained=w.model != BEFORE,
            any_direction=DATASETS[w.dataset].any_direction,
            splitting=None if w.model == "stage1" else source_of(w).splitting.of_subjects_alone(),
        ),
        cost=lambda w: estimates.embedding(plan, w.model, source_of(w)),
    run:
        execute(output, threads, resources)


rule score_model:
    """Score one embedding model on one data set. Only Stage 2 runs a network for it."""
    input:
        store=model_store,
        embeddings=lambda w: embeddings_of(w.model, source_of(w), w.repeat),
        re_embedder=re_embedder_of,
    output:
        **score_files("{model}", "{dataset}", "{repeat}"),
    log:
        RUN / "logs/score/{model}-{dataset}{repeat}.log",
    wildcard_constraints:
        model="|".join(["stage1", "stage1_mean", "stage2", "stage1_all", BEFORE, *VARIANTS]),
    threads: lambda w: machine().device_share if w.model == "stage2" else scoring_threads(w)
    resources:
        **needs(minutes=120, gpu=lambda w: int(w.model == "stage2")),
    params:
        call=lambda w: Call("score:score_model", **scoring.protocols(plan, w.model, source_of(w))),
        cost=lambda w: estimates.scoring(source_of(w)),
    run:
        execute(output, threads, resources)


rule score_pixels:
    """The control: nearest neighbour on raw pixels."""
    input:
        store=lambda w: store_of(source_of(w)),
    output:
        **score_files("pixels", "{dataset}", ""),
    log:
        RUN / "logs/score/pixels-{dataset}.log",
    threads: scoring_threads
    resources:
        **needs(minutes=120),
    params:
        call=lambda w: Call("score:score_pixels", **scoring.protocols(plan, "pixels", source_of(w))),
        cost=lambda w: estimates.scoring(source_of(w)),
    run:
        execute(output, threads, resources)


rule package_model:
    """Write the model file, with a threshold for strangers, and check that threshold."""
    input:
        store=model_store,
        checkpoint=lambda w: checkpoint_of(scoring.encoder_of(w.model), w.repeat),
        embeddings=lambda w: embeddings_of(w.model, source_of(w), w.repeat),
        re_embedder=re_embedder_of,
    output:
        **score_files("{model}", "open_set", "{repeat}"),
        model_file=RUN / "models/{model}{repeat}.safetensors",
    log:
        RUN / "logs/package/{model}{repeat}.log",
    wildcard_constraints:
        model="|".join(["two_stage", *VARIANTS]),
    resources:
        **needs(minutes=60),
    params:
        call=lambda w: Call(
            "package:package_model",
            model=w.model,
            encoder=plan.user_code(w.model),
            splitting=source_of(w).splitting,
            varied=scoring.varied(plan, w.model),
            false_accept_rate=plan.config.open_set.false_accept_rate,
        ),
        cost=lambda w: estimates.scoring(source_of(w)),
    run:
        execute(output, threads, resources)
