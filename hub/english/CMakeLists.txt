find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(SPATE_MISAKI_DIR us_gold.json HINTS ENV SPATE_MISAKI_DIR DOC "The folder of misaki's English lexicons")

spate_library(PUBLIC spate::compiler_base
              PRIVATE spate::hub_formats spate::hub_text ${PCRE2_LIBRARY} ${UTF8PROC_LIBRARY})
target_include_directories(spate_hub_english SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})

if(SPATE_MISAKI_DIR)
  target_compile_definitions(spate_hub_english PRIVATE SPATE_MISAKI_DIR="${SPATE_MISAKI_DIR}")
  if(PROJECT_IS_TOP_LEVEL)
    install(DIRECTORY "${SPATE_MISAKI_DIR}/" DESTINATION share/spate/misaki
            FILES_MATCHING REGEX "/((us|gb)_(gold|silver)\\.json|LICENSE)$")
  endif()
else()
  message(WARNING "Without misaki's lexicons the hub can't speak: set SPATE_MISAKI_DIR to their folder")
endif()
