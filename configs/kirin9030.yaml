# Kirin 9030. Its public description differs from the X90's only in the architecture number.
format_version: 1
extends: kirin
soc: Kirin9030
description: Kirin 9030

arch: 3113
