name: feret_gender
description: Pixel selection for gender on your own copy of FERET
extends: fairface_gender
dataset: {source: feret, independent_rows: true}
