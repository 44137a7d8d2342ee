rule embed_store:
    """Embed a data set at the model's own size. Stage 1 embeds everyone, for Stage 2."""
    input:
        store=lambda w: store_of(plan.sources[w.dataset], plan.height(w.model)),
        checkpoint=lambda w: checkpoint_of(w.model, w.repeat),
    output:
        embeddings=RUN / "embeddings/{model}{repeat}/{dataset}.h5",
    log:
        RUN / "logs/embed/{model}{repeat}-{dataset}.log",
    wildcard_constraints:
        model="|".join(["stage1", "stage1_all", BEFORE, *VARIANTS]),
    threads: share("device_share")
    resources:
        gpu=1,
        mem_mb=memory,
        runtime=120,
    params:
        call=lambda w: Call(
            "embed:embed_store",
            uses=networks_of(w.model),
            encoder=plan.user_code(w.model),
            as_trained=w.model != BEFORE,
            any_direction=DATASETS[w.dataset].any_direction,
            splitting=(
                None
                if w.model == "stage1"
                else plan.sources[w.dataset].splitting.of_subjects_alone()
            ),
        ),
        cost=lambda w: estimates.embedding(plan, w.model, plan.sources[w.dataset]),
    run:
        execute(output, threads, resources)


rule score_model:
    """Score one embedding model on one data set. Only Stage 2 runs a network for it."""
    input:
        store=lambda w: store_of(plan.sources[w.dataset], plan.height(w.model)),
        embeddings=lambda w: embeddings_of(w.model, plan.sources[w.dataset], w.repeat),
        re_embedder=re_embedder_of,
    output:
        **score_files("{model}", "{dataset}", "{repeat}"),
    log:
        RUN / "logs/score/{model}-{dataset}{repeat}.log",
    wildcard_constraints:
        model="|".join(["stage1", "stage1_mean", "stage2", "stage1_all", BEFORE, *VARIANTS]),
    threads: lambda w: machine().device_share if w.model == "stage2" else scoring_threads(w)
    resources:
        gpu=lambda w: int(w.model == "stage2"),
        mem_mb=memory,
        runtime=120,
    params:
        call=lambda w: Call(
            "score:score_model",
            model=w.model,
            **scoring.protocols(plan, w.model, plan.sources[w.dataset]),
        ),
        cost=lambda w: estimates.scoring(plan.sources[w.dataset]),
    run:
        execute(output, threads, resources)


rule score_pixels:
    """The control: nearest neighbour on raw pixels."""
    input:
        store=lambda w: store_of(plan.sources[w.dataset]),
    output:
        **score_files("pixels", "{dataset}", ""),
    log:
        RUN / "logs/score/pixels-{dataset}.log",
    threads: scoring_threads
    resources:
        mem_mb=memory,
        runtime=120,
    params:
        call=lambda w: Call(
            "score:score_pixels", **scoring.protocols(plan, "pixels", plan.sources[w.dataset])
        ),
        cost=lambda w: estimates.scoring(plan.sources[w.dataset]),
    run:
        execute(output, threads, resources)


rule package_model:
    """Write the model file, with a threshold for strangers, and check that threshold."""
    input:
        store=lambda w: training_store(w.model),
        checkpoint=lambda w: checkpoint_of(scoring.encoder_of(w.model), w.repeat),
        embeddings=lambda w: (
            embeddings_of(w.model, plan.training_set(w.model), w.repeat)
            if plan.training_set(w.model).splitting.scores_anyone
            else []
        ),
        re_embedder=re_embedder_of,
    output:
        **score_files("{model}", "open_set", "{repeat}"),
        model_file=RUN / "models/{model}{repeat}.safetensors",
    log:
        RUN / "logs/package/{model}{repeat}.log",
    wildcard_constraints:
        model="|".join(["two_stage", *VARIANTS]),
    threads: share("one_core")
    resources:
        mem_mb=memory,
        runtime=60,
    params:
        call=lambda w: Call(
            "package:package_model",
            model=w.model,
            encoder=plan.user_code(w.model),
            splitting=plan.training_set(w.model).splitting,
            varied=scoring.varied(plan, w.model),
            false_accept_rate=plan.config.open_set.false_accept_rate,
        ),
        cost=lambda w: estimates.scoring(plan.training_set(w.model)),
    run:
        execute(output, threads, resources)
