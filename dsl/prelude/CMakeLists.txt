spate_library()
spate_embed_text(spate_dsl_prelude prelude.splash prelude.inc)
