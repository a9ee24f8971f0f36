spate_library(PUBLIC spate::hub_http)
foreach(file index.html page.css api.js status.js chat.js speech.js ocr.js ocr.css)
  spate_embed_text(spate_hub_web "${CMAKE_CURRENT_SOURCE_DIR}/${file}" ${file}.inc)
endforeach()
